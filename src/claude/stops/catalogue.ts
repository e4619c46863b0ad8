import { asWords, PROVIDER_ROWS } from './providers';
import { anyOf, type CatalogueRow, type StopRule } from './stopRule';

const COME_BACK = new RegExp(
  [
    String.raw`^(?:Please )?(?:try again (?:in|at|after)|retry[ -]after:?) (?:about )?(?:\d|an? (?:hour|minute))`,
    // These also open advice, so they count only when a time is all that they give.
    String.raw`^(?:Please )?wait(?: for)? (?:\d+ ?(?:h|m|s|hours?|min(?:ute)?s?|sec(?:ond)?s?),? ?(?:and )?)+(?:\.?$|(?:before |and |then )(?:re)?try)`,
    String.raw`^(?:Claude (?:is|will be) )?available (?:again )?(?:at|on) (?:\d\d?(?::\d\d| ?[ap]m)|\d{4}-\d\d-\d\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d)`,
    '^Your limit (?:will reset|resets) ',
  ].join('|'),
  'i',
);

/** Other things have limits too. These words say that it is Claude's, or the rest of the line says when to come back. */
const OUR_LIMIT = String.raw`(?:\d+-(?:hour|day)|session|daily|weekly|Opus|Sonnet|Haiku|Fable|Claude|usage|rate)`;
const WHEN_BACK = String.raw`(?=.*(?:\b(?:resets?|try again|retry|wait|available (?:again|at|on)|continuing)\b|\/upgrade|\| ?\d{10}))`;
const LIMIT_NAME = String.raw`(?:(?:${OUR_LIMIT}|AI|Code|Pro|Max|API|Your|[\d.]+)[ -]){0,4}`;
const REACHED = String.raw`limit (?:has been |was )?(?:reached|exceeded|hit)(?: again)?`;
const YOU_HIT = String.raw`^You(?:'ve| have) (?:hit|reached|exceeded)`;

/** What these say holds whatever status comes with it. In each list the first match wins. */
const UNMISTAKABLE: readonly CatalogueRow[] = [
  {
    id: 'server-throttle',
    kind: 'transient',
    limitIfTimed: true,
    cause: 'the server is limiting requests',
    opens: /^Server is temporarily limiting requests/i,
    contains: /not your usage limit/i,
  },
  {
    id: 'paid-consent',
    kind: 'needs-user',
    cause: 'going on would spend usage credits',
    opens: /^Usage credits (?:are )?required|^[\w. ]{1,30} (?:limit reached · .*|now )(?:uses|requires) usage credits/i,
    contains: /(?:extra usage|usage credits) (?:is |are )?required/i,
  },
  {
    // The conversation is sound, and Claude goes on from where the answer ends.
    id: 'longest-answer',
    kind: 'interrupted',
    cause: 'the answer reached its greatest length',
    contains: /^(?:Claude's|The) (?:response|answer) (?:exceeded|reached|hit) (?:the|its) .{0,30}output tokens?\b/i,
  },
  {
    id: 'too-long',
    kind: 'needs-user',
    cause: 'the conversation is too long',
    opens:
      /^(?:Prompt|Input|Conversation) (?:is )?too long|^Context (?:limit reached|exceeds|window)|^Autocompact is thrashing/i,
    contains: /prompt is too long|^(?!Request rejected \(429\)).*context (?:window|limit)/i,
  },
  {
    id: 'safeguard',
    kind: 'safeguard',
    cause: 'safeguards flagged the prompt',
    contains: /(?:safeguards|safety measures(?: that)?) (?:have )?flagged (?!.*\bSwitched to\b)/i,
  },
  {
    id: 'refusal',
    kind: 'needs-user',
    cause: 'the request was refused under the usage policy',
    contains: /can't help with this|(?<!fair )Usage Policy|content filtering policy/i,
  },
  {
    id: 'login-race',
    kind: 'transient',
    cause: 'its login could not be refreshed just then',
    opens:
      /^(?:Could not refresh your login|Failed to refresh OAuth token)(?::| because) another (?:Claude Code )?process|^Authentication error · This may be a temporary/i,
    contains: /another (?:Claude Code )?process is (?:refreshing|holding the refresh lock)/i,
  },
  {
    id: 'garbled-answer',
    kind: 'transient',
    cause: 'the answer could not be read',
    opens:
      /^(?:API returned an empty or malformed response|The model's tool call could not be parsed)(?=$|[.:]| [(·—-])/i,
    contains: /empty or malformed response|tool call (?:was malformed and )?could not be parsed/i,
  },
];

/** Claude Code's own wordings, and what a status means where the words say no more. */
const OWN_ROWS: readonly CatalogueRow[] = [
  {
    id: 'login',
    kind: 'needs-user',
    cause: 'it needs you to log in',
    opens:
      /^(?:Not (?:logged|signed) in|Please run \/login|Invalid (?:API key|auth token)|OAuth (?:token|session) (?:has )?(?:revoked|expired|refresh)|(?:Claude\.ai |Anthropic profile )?Login expired|Failed to (?:authenticate|refresh OAuth token:)|Could not refresh your login:|Could not (?:resolve authentication|load .{0,20}credentials)|Your apiKeyHelper|(?:AWS|Google Cloud|Microsoft Foundry) (?:credentials|authentication)|[^.·]{1,70} [·—] (?:please )?run \/login)/i,
    contains: /^401\b|authentication_error/i,
  },
  {
    id: 'account',
    kind: 'needs-user',
    cause: 'the account may not use Claude Code',
    opens:
      /^(?:Your organization (?:has disabled|does not have access)|This organization has been disabled|Your account (?:is on hold|does not have access)|Your ANTHROPIC_API_KEY belongs|Your seat type|Your usage allocation|Your group's usage limit is set)/i,
    contains: /^403\b/,
  },
  {
    id: 'spend-limit',
    kind: 'needs-user',
    limitIfTimed: true,
    cause: 'a spend limit is reached',
    opens:
      /^You've (?:hit|reached) your [\w' ]{0,30}(?:spend limit|budget|(?:monthly|individual) (?:usage )?limit)|^Spend(?:ing)? (?:limit|cap) reached/i,
    contains: /specified (?:\w+ )?API usage limits/i,
  },
  {
    id: 'no-credit',
    kind: 'needs-user',
    limitIfTimed: true,
    cause: 'the account is out of credit',
    opens: /^(?:You're|Your org(?:anization)? is) out of (?:extra )?usage|^(?:Your )?Credit balance (?:is )?too low/i,
    contains: /credit balance is too low|^402\b/i,
  },
  {
    id: 'plan-limit',
    kind: 'usage-limit',
    cause: 'a usage limit is reached',
    opens: anyOf(
      new RegExp(String.raw`${YOU_HIT} (?:your|the) (?:[\w.-]+ ){0,4}limit\b${WHEN_BACK}`),
      new RegExp(String.raw`${YOU_HIT} your (?:(?:[\w.-]+ ){0,4}limit(?:$| [·∙])|limit[.!])`),
      new RegExp(String.raw`${YOU_HIT} (?:your|the) (?:[\w.-]+ ){0,3}${OUR_LIMIT} (?:[\d.]+ )?limit\b(?! of \d)`),
    ),
  },
  {
    id: 'limit-reached',
    kind: 'usage-limit',
    cause: 'a usage limit is reached',
    opens: anyOf(
      new RegExp(
        String.raw`^${LIMIT_NAME}${REACHED}(?:[.!]?$|(?= ?[^\w\s]| (?:for|try|please|retry|resets?|wait|until)\b)${WHEN_BACK})`,
      ),
      new RegExp(
        String.raw`^(?=.{0,20}${OUR_LIMIT})${LIMIT_NAME}(?<!^)${REACHED}(?:[.!|]| [·∙•—–(-]|[:,] (?!\d|the |only |showing )| (?:for|please|until)\b)`,
      ),
    ),
    contains: new RegExp(`^${LIMIT_NAME}${OUR_LIMIT}[ -]${REACHED}`, 'i'),
  },
  {
    id: 'bare-limit',
    kind: 'usage-limit',
    cause: 'a usage limit is reached',
    opens:
      /^(?:You(?:'re|'ve| are| have)(?: being| been)? rate[ -]limited|(?:rate|usage)[ -]limit(?:ed)?|(?:429 )?too many requests|quota exceeded)(?=$|[.!,]| [·∙•—–-] (?!\d)|:? \(?(?:(?:please|try|retry|wait|available)\b|resets? (?:at|in|on|\d)))/i,
  },
  {
    id: 'come-back',
    kind: 'usage-limit',
    cause: 'a usage limit is reached',
    opens: COME_BACK,
  },
  {
    id: 'rejected-429',
    kind: 'transient',
    limitIfTimed: true,
    cause: 'the API rejected the request (429)',
    opens: /^Request rejected \(429\)/i,
    contains: /^429\b|rate_limit_error/i,
  },
  {
    id: 'cut-stream',
    kind: 'interrupted',
    cause: 'the answer was cut off',
    opens: /^(?:Connection dropped \(|Stream idle timeout|Socket is closed|Streaming response ended before)/i,
    contains:
      /mid-(?:response|stream)|may be incomplete|(?:before a|and no) response was produced|(?:closed|stalled) while thinking|while your computer was asleep|socket connection was closed|^Connection (?:dropped|lost)|^terminated$/i,
  },
  {
    id: 'network-setup',
    kind: 'needs-user',
    cause: 'a certificate or proxy setting is at fault',
    opens:
      /^(?:Unable to connect to API.*(?:SSL|certificate|sign in)|SSL certificate|Couldn't connect through your proxy.*credentials)/i,
  },
  {
    id: 'overloaded',
    kind: 'transient',
    cause: 'the API is overloaded',
    opens: /^(?:Repeated 529|[\w. ]{1,24} is experiencing high (?:load|demand))/i,
    contains: /^529\b|^Overloaded\b|overloaded_error/i,
  },
  {
    id: 'server-error',
    kind: 'transient',
    cause: 'the API has a server error',
    contains: /^5\d\d\b|^(?:Internal server error|Service unavailable|Bad gateway|Gateway time-?out)|"api_error"/i,
  },
  {
    id: 'no-connection',
    kind: 'transient',
    cause: 'the API cannot be reached',
    opens:
      /^(?:Request timed out|No response from API|Unable to connect to API|Can't reach the API|No internet route|Connection refused —|Couldn't connect through your proxy)/i,
    contains:
      /^(?:408\b|Connection (?:error|refused|timed out)|fetch failed|The operation timed out)|\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN)\b/i,
  },
  {
    id: 'bad-request',
    kind: 'needs-user',
    cause: 'the API cannot take the request',
    opens:
      /^(?:Request too large|Image was too large|Unable to resize image|PDF (?:too large|is password)|The PDF file was not valid|There's an issue with the selected model|Claude \w+ is not available with|Invalid (?:request header|ANTHROPIC_))/i,
    contains: /^4\d\d\b/,
  },
];

export const CATALOGUE: readonly CatalogueRow[] = [...UNMISTAKABLE, ...PROVIDER_ROWS, ...OWN_ROWS];

const UNKNOWN_ERROR: StopRule = {
  kind: 'needs-user',
  id: 'unknown',
  cause: 'it reported an error that Claude Auto does not know',
};

/** The user's own rows, tried before the catalogue. */
export type CustomRules = (message: string) => StopRule | undefined;

const ERROR_LABELS =
  /^(?:(?:(?:API )?Error(?: during compaction)?|Prompt is too long · automatic compaction failed): ?|API Error (?:\(|(?=\d{3}:)))+/i;

/** One line with plain spaces and apostrophes, however the terminal wrapped it. */
export const flatten = (text: string): string => text.replace(/\s+/g, ' ').replaceAll('’', "'").trim();

/** The CLI's own retries are not spent yet. */
export const isRetrying = (text: string): boolean => /\b(?:retrying|will retry) in \d|\battempt \d+\/\d+/i.test(text);

/** Claude Code passes on a server's words after its status, and may put a hint about the login before a 403. */
const RELAYED = /^(?:[^.·]{1,70}[.·] API Error: )?(?:Request rejected \(429\)|(?!401)[45]\d\d\b)/i;

const find = (rows: readonly CatalogueRow[], text: string): CatalogueRow | undefined =>
  rows.find((row) => row.opens?.test(text) || row.contains?.test(text));

/** Under a subscription's login, Claude Code calls any gateway's 429 a throttle. The gateway's words follow, and may know better. */
function behindThrottle(body: string): StopRule | undefined {
  const words = /^Server is temporarily limiting requests \(not your usage limit\) · (.+)/i.exec(body)?.[1];
  const row = words ? find(PROVIDER_ROWS, asWords(words)) : undefined;
  return row?.kind === 'transient' ? undefined : row;
}

/** The rule for a message that the CLI is known to have written as an error. */
export function classifyError(message: string, custom: CustomRules): StopRule {
  const body = flatten(message).replace(ERROR_LABELS, '');
  const byMeaning = (): CatalogueRow | undefined => find(PROVIDER_ROWS, asWords(body));
  return (
    custom(message) ??
    behindThrottle(body) ??
    find(UNMISTAKABLE, body) ??
    (RELAYED.test(body) ? byMeaning() : undefined) ??
    find(OWN_ROWS, body) ??
    // An error in the middle of a stream has no status.
    (/^API Error/i.test(message.trimStart()) ? byMeaning() : undefined) ??
    UNKNOWN_ERROR
  );
}

/** Whether the words alone mark a message as an error. */
export function readsAsError(message: string, custom: CustomRules): boolean {
  const text = flatten(message);
  return ERROR_LABELS.test(text) || CATALOGUE.some((row) => row.opens?.test(text)) || custom(message) !== undefined;
}
