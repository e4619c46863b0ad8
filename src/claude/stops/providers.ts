import { allOf, anyOf, type CatalogueRow, inOneSentence } from './stopRule';

// Providers and gateways choose their HTTP status freely: a limit comes as a 403, an empty balance as a 429 or a 500.
// So these rows go by what the words mean. They are matched against `asWords(message)`.

/** Error codes become words, so that `usage_limit_reached` and `AccountOverdue` read like sentences. Links go. */
export const asWords = (message: string): string =>
  message
    .replace(/https?:\/\/[^\s"'\]]+/g, '')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_-]/g, ' ')
    .replace(/(?<=\p{sc=Han}) (?=\p{sc=Han})/gu, '');

const SHORT_WINDOW = anyOf(
  /\b(?:hourly|daily|weekly|today's|per (?:hour|day|week)|[tr]p[dh]|(?:for|this) (?:today|(?:the )?(?:day|week)))\b/,
  /\b(?:(?:\d+|five|seven) ?(?:h|hrs?|hours?|d|days?|weeks?)|hour|day|week) (?:\w+ ){0,2}(?:limit|quota|window|cap|allowance)/,
  /\b(?:limit|quota) (?:\w+ ){0,2}for (?:the (?:past|last) )?\d+ (?:hour|day)|\/ ?day\b|try again tomorrow/,
  /[今每当单本][日天周]|日[限额配]|周[限额配]|\d ?(?:小时|天|h)内?的?\s?[使用限额配消窗请调]|明[天日]再/,
);
const LONG_WINDOW =
  /\b(?:monthly|per month|month (?:\w+ ){0,2}(?:limit|quota)|(?:this|the|next|current) (?:billing )?(?:month|period|cycle))\b|[每本当]月|月度?[限额配]|周期/;
const ALLOWANCE = /limit|quota|allowance|\bcap\b|too many|exceed|exhaust|上限|限额|额度|配额|限制|次数/;
/** What a plan hands out by the day or the week. */
const RATION = /requests|messages|tokens|credits|points|积分|点数/;
const USED_UP =
  /exceed|exhaust|reach|\bhit\b|used (?:up|all|100)|consumed|depleted|(?:run|are|'re) out|no (?:\w+ )?quota|too many|已达|达到|超[出过限额]|用[完尽]|耗尽|不足/;
const PER_MINUTE =
  /\bper (?:min(?:ute)?|sec(?:ond)?|base model)\b|\b(?:[io]?tpm|rpm|tps|qp[sm])\b|\/ ?min|每分钟|每秒|分钟内/;

/** A window that is used up, said in one sentence: a throttle may well advertise a higher daily limit in the next. */
const usedUpIn = (window: RegExp): RegExp => inOneSentence([window, USED_UP]);
const COMES_BACK = /\breset|refresh|renew|replenish|try again (?:in|at)|重置|恢复|刷新/;

const EMPTY_BALANCE = anyOf(
  /\b(?:insufficient|not enough|no (?:remaining|more|available)|out of|negative|low) (?:\w+ ){0,2}(?:balance|credits?|funds)\b/,
  /\b(?:balance|credits?|funds) (?:\w+ ){0,3}(?:insufficient|not enough|too low|exhausted|depleted|empty|run out|used up|negative)/,
  /(?:requires|needs) more credits|used all (?:\w+ ){0,2}credits|quota is not enough|insufficient user quota/,
  /\bno (?:credits?|balance|funds)\b|please (?:recharge|top up) your (?:account|balance)\.?$/,
  /(?:exhausted|used up) (?:\w+ ){0,2}credits|balance is (?:zero|\W?0(?:\.0+)?(?![.,]?\d))/,
  allOf([/add funds/], anyOf(/rate limit|too many requests|slow down/, PER_MINUTE)),
  /arrear|overdue|in good standing|payment required|no resource package|out of extra usage/,
  /[余餘][额額](?:不[足够夠]|已?[用耗]|为 ?[0零负])|(?:不足|用[完尽]|耗尽).{0,3}请充值|欠费|无可用(?:资源包|余额)|(?:用户|令牌|账户|key ?)额度(?:不足|已?[用耗])|预扣费/,
);

const RECORDS = String.raw`\b(?:spend(?:ing)?|usage|quota|budget|balance|billing)`;
const FORBIDDEN = /(?:^|API Error: )403\b/;

const limit = { kind: 'usage-limit', cause: 'a usage limit is reached' } as const;
const noCredit = { kind: 'needs-user', cause: 'the account is out of credit' } as const;
const throttled = { kind: 'transient', limitIfTimed: true, cause: 'the provider is limiting requests' } as const;

/** First match wins. A limit's message often advertises credit, so the limits that name their window come first. */
export const PROVIDER_ROWS: readonly CatalogueRow[] = [
  {
    // No limit is reached: a gateway that cannot read its records refuses all requests until it can.
    id: 'limit-unchecked',
    kind: 'transient',
    cause: 'the gateway could not check its limits',
    contains: allOf(
      [
        anyOf(
          new RegExp(
            String.raw`${RECORDS}(?: (?:limits?|caps?|check|service|store|records?|data))* (?:is |are )?(?:temporarily |currently )?(?:unavailable|unreachable|timed out|could not be (?:read|checked|verified))`,
          ),
          new RegExp(
            String.raw`(?:could not|couldn't|cannot|unable to|failed to) (?:read|check|verify|fetch|load) (?:\w+ ){0,2}${RECORDS}`,
          ),
        ),
      ],
      anyOf(/\b(?:exceeded|exhausted|reached)/, EMPTY_BALANCE, /\b40[0-3]\b/),
    ),
  },
  {
    id: 'parallel-requests',
    kind: 'transient',
    limitIfTimed: true,
    cause: 'too many requests are running at once',
    contains: allOf(
      [
        /concurren(?:t|cy)|(?:parallel|simultaneous|in flight) (?:requests?|sessions|connections)|requests in (?:flight|parallel)|并发|同时.{0,4}请求/,
        /limit|quota|max|too many|high|exceed|allowed|[高限超多]/,
      ],
      anyOf(/tool use concurrency/, EMPTY_BALANCE, usedUpIn(SHORT_WINDOW)),
    ),
  },
  {
    id: 'per-minute-only',
    ...throttled,
    contains: allOf(
      [usedUpIn(PER_MINUTE)],
      anyOf(usedUpIn(SHORT_WINDOW), usedUpIn(LONG_WINDOW), EMPTY_BALANCE, /request too large/),
    ),
  },
  { id: 'short-window', ...limit, contains: allOf([SHORT_WINDOW, anyOf(ALLOWANCE, RATION), USED_UP]) },
  { id: 'balance-until-reset', ...noCredit, limitIfTimed: true, contains: allOf([EMPTY_BALANCE, COMES_BACK]) },
  { id: 'empty-balance', ...noCredit, contains: EMPTY_BALANCE },
  {
    id: 'budget',
    kind: 'needs-user',
    limitIfTimed: true,
    cause: 'a spend limit is reached',
    contains: anyOf(
      /\b(?:spend(?:ing)?|cost|billing hard|credit) (?:limit|cap)|specified (?:\w+ )?API usage limits|(?<!rate )\bkey limit exceeded/,
      /budget (?:\w+ ){0,2}(?:exceeded|exhausted|reached)|(?:exceeded|over|max|used|hit|reached) (?:[\w']+ ){0,3}(?<!thinking |token )budget(?! tokens)/,
      /(?:消费|费用)(?:上限|限[额制])|预算/,
    ),
  },
  {
    id: 'plan-ended',
    kind: 'needs-user',
    cause: 'the plan has ended, or does not allow this',
    contains: anyOf(
      /\b(?:plan|package|subscription|membership|trial) (?:\w+ ){0,2}(?:expired|ended|inactive|not active)|no (?:active|valid) (?:\w+ ){0,2}(?:plan|subscription)/,
      /\baccount\b.{0,60}\b(?:suspended|locked|disabled|banned|deactivated|not active)|service has been paused|\bfair us(?:e|age)/,
      /\b(?:plan|subscription) does not (?:yet )?(?:include|have|support)|free (?:allocated quota|tier of the model)/,
      /(?:套餐|订阅|会员)已?(?:到期|过期|失效)|暂未开放|[被已](?:锁定|封禁|禁用|停用)|公平使用|免费额度/,
    ),
  },
  { id: 'long-window', ...limit, contains: allOf([LONG_WINDOW, ALLOWANCE, USED_UP]) },
  { id: 'per-minute', ...throttled, contains: allOf([PER_MINUTE, anyOf(ALLOWANCE, /请求/)], /request too large/) },
  {
    // With a wait, or with the name of a metric, these words are Google's for a rate limit.
    id: 'no-quota-bought',
    ...noCredit,
    limitIfTimed: true,
    contains: allOf(
      [/insufficient quota|exceeded (?:your )?current (?:token )?quota/],
      /allocated quota|quota metric|for metric/,
    ),
  },
  {
    id: 'plan-quota',
    ...limit,
    contains: allOf(
      [
        anyOf(
          /\b(?:usage|plan|session|subscription) (?:limit|quota|cap)|\blimit exhausted|exhausted your (?:\w+ )?(?:capacity|quota)|exceeded your (?:\w+ ){0,2}usage/,
          /\bquota (?:\w+ ){0,2}(?:exceeded|exhausted|reached|used up)|(?:exceeded|reached|used up) (?:your|the) (?:\w+ ){0,2}quota/,
          /(?:使用|用量)量?(?:已达到?)?(?:上限|限[额制])|(?:额度|配额|限额|用量)已?(?:经|被)?(?:用[完尽]|耗尽|超|达)/,
        ),
        USED_UP,
      ],
      // Qwen's and Vertex's words for their limits by the minute.
      /allocated quota|aiplatform/,
    ),
  },
  {
    id: 'throttled',
    ...throttled,
    contains:
      /\brate limit(?!s)|too many requests|throttl|too frequent|cooling down|cooldown|allocated quota|resource (?:has been )?exhausted|频率|频繁|限流|速率|流量限制/i,
  },
  {
    id: 'provider-busy',
    kind: 'transient',
    cause: 'the provider is overloaded, or has a fault',
    // A 429 or a server error has its own row.
    contains: allOf(
      [
        /overloaded|(?:server|service|system) (?:is )?(?:too )?busy|network (?:error|failure)|访问量过大|负载|繁忙|网络错误/,
      ],
      /^(?:Request rejected|429|5\d\d|Repeated 529|Overloaded)\b/,
    ),
  },
  {
    id: 'your-limit',
    ...limit,
    contains: allOf([FORBIDDEN, usedUpIn(/\b(?:your|requests?|tokens?|messages?) limit\b/)]),
  },
  {
    id: 'other-limit',
    kind: 'needs-user',
    limitIfTimed: true,
    cause: "a limit of the provider's is reached",
    contains: allOf([FORBIDDEN, ALLOWANCE, USED_UP]),
  },
];
