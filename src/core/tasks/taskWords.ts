// What the words and marks of a task file mean: whether something is still to do, and what a heading stands for.

/** `unknown` is a status in words that are not listed here. Like all but `open`, it keeps a task from being sent. */
export type TaskState = 'open' | 'done' | 'dropped' | 'blocked' | 'unknown';

const whole = (...choices: string[]): RegExp => new RegExp(`^(?:${choices.join('|')})$`, 'iu');

const STATES = [
  [
    'done',
    'done|completed?|finished|fixed|resolved|closed|shipped|merged|implemented|released|delivered|landed|(?:in|needs|awaiting|ready for|under) review|erledigt|fertig|hecho|completado|terminé|concluído|готово|сделано|已?完成|完了|완료',
  ],
  [
    'dropped',
    "dropped|cancell?ed|abandoned|rejected|declined|discarded|obsolete|superseded|duplicate|skipped|descoped|archived|(?:won'?t|will not) ?(?:do|fix|implement)|not (?:doing|planned|needed)|no longer (?:needed|relevant)|do not (?:do|start)|n/a|verworfen|已取消",
  ],
  [
    'blocked',
    'blocked|stuck|waiting|on hold|paused|parked|deferred|postponed|shelved|not (?:now|yet|ready|tonight|for (?:claude|(?:the )?agents?|now|tonight))|(?:needs?|requires|awaiting) (?:an? |my )?(?:human|person|decision|input|approval|answer|discussion|clarification|info)(?: \\w+)?|blockiert|bloqueado|bloqué|阻塞|保留',
  ],
] as const;

const ANY_STATE = STATES.map(([, words]) => words).join('|');
/** What may follow a state: another, what it is said of, or when and why. */
const AFTER_STATE = String.raw`(?: ?(?:[/&,]|and|or) ?(?:${ANY_STATE}))*(?: (?:tasks|items|work|features|stories|bugs|issues|phases|milestones|ideas|log|so far))?(?:,? (?:(?:on|in|by|for|until|via|since|as of|because|pending|this|last) .*|to (?:v?\d|next|later|phase).*|today|yesterday|upstream|externally|recently|earlier|already|[#v]?\d[\d./ -]*)|, .*)?[.!]*`;
const STATE_PHRASES = STATES.map(
  ([progress, words]) =>
    [
      progress,
      whole(
        `(?:(?:recently|already|previously|currently|all|what's|what is|(?:work|tasks|items|things)(?: (?:that|which) are)?|v\\d\\S*) )?(?:${words})${AFTER_STATE}`,
      ),
    ] as const,
);
const stateIn = (phrase: string): TaskState | undefined => STATE_PHRASES.find(([, words]) => words.test(phrase))?.[0];

/** These say how things stand only as a status, or as the whole heading of a list. Elsewhere they can be a task's subject. */
const SHELVES = [
  ['done', whole('archive|history|change ?log|(?:progress|work|session) log|recent progress|accomplishments')],
  ['dropped', whole('graveyard|trash|removed|skip|invalid')],
  [
    'blocked',
    whole(
      'icebox|parking lot|(?:someday|maybe)(?: ?/? ?(?:maybe|later))?|hold|blockers|(?:for )?(?:humans?|me)(?: only| tasks)?',
    ),
  ],
] as const;

const OPEN_STATUS =
  /^(?:$|(?:to ?do|open|new|ready|queued|pending|planned|backlog|next|now|later|not (?:started|done|implemented)|unstarted|in progress|wip|doing|started|active|partial|incomplete|missing|approved|no|false|offen)\b|待|未|进行中)/i;
const DONE_STATUS = whole('x|y|yes|true|ok|pass(?:ed|es|ing)?|verified|deployed|100%');

const TICKS = '✅✔✓☑☒';
const BARS = '⛔🚫⏸🛑';
const PICTURES = /[\p{Extended_Pictographic}✓☐☒]|\uFE0F|\u200D/gu;

const BOX = /^\[([\sxX✓✔✅/~!?>-]?)\uFE0F?\]\*?(?:\s+|$)|^([☐⬜])\uFE0F?\s*/u;
/** "3.", "2.1", "T003", "BUG-12:" and the like. */
const NUMBER = /^(?:#?\d+(?:\.\d+)*[a-z]?|\p{Lu}{1,8}-?\d+(?:\.\d+)*[a-z]?|\p{Lu}(?=[.)]))[.):]?\s+(?:[-–—]\s+)?/u;

const withoutEmphasis = (label: string): string =>
  label
    .replace(/<\/?(?:b|strong|em|i)>|\*+|(?<![\p{L}\d])_+|_+(?![\p{L}\d])/gu, '')
    .replaceAll('’', "'")
    .trim();
const tidy = (text: string): string => text.replace(PICTURES, ' ').replace(/\s+/g, ' ').trim();

export const withoutBox = (text: string): string => text.replace(BOX, '');

/** The mark in a label's box, which may follow its number. */
export function boxOf(label: string): string | undefined {
  const box = BOX.exec(label) ?? BOX.exec(withoutEmphasis(label).replace(NUMBER, ''));
  return box ? box[1] || ' ' : undefined;
}

/** A label's number or id, if it has one. */
export const hasNumber = (label: string): boolean => NUMBER.test(tidy(withoutEmphasis(withoutBox(label))));
export const isNumberedTask = (label: string): boolean => /^task \p{L}?\d/iu.test(nameOf(label));
export const isStep = (label: string): boolean => /^step \d/i.test(withoutEmphasis(withoutBox(label)));

/** What a file's own legend, such as "`[~]` = dropped", says of the marks that people use differently. */
export type Legend = ReadonlyMap<string, TaskState>;

export function legendIn(lines: readonly string[]): Legend {
  const legend = new Map<string, TaskState>();
  for (const line of lines.filter((each) => each.length < 400 && each.includes('['))) {
    for (const [, mark = '', words = ''] of line.matchAll(
      /\[([/~!?>-])\][`\s=:|–—-]*([\p{L}' ]+)(?=$|[,;·|/(`[.])/gu,
    )) {
      const meaning = stateIn(words.trim()) ?? (/^\s*(?:in progress|started|partial)\s*$/i.test(words) && 'open');
      if (meaning && !legend.has(mark)) legend.set(mark, meaning);
    }
  }
  return legend;
}

function progressOfBox(label: string, legend: Legend): TaskState {
  const mark = boxOf(label) ?? ' ';
  if (`xX${TICKS}`.includes(mark)) return 'done';
  // Kiro, which numbers its tasks, marks the one in progress so. Elsewhere it means cancelled.
  if (mark === '-') return legend.get(mark) ?? (/^\S+ \d+\.\d* /.test(label) ? 'open' : 'dropped');
  return legend.get(mark) ?? ('!?>'.includes(mark) ? 'blocked' : 'open');
}

const SEPARATOR =
  /\. (?=\p{L}+[.!]*$)|[()[\]|:：（）]|\s(?:[-–—·→]|--|->)\s|—|\*\*|\s[#@](?=\p{L})|[\p{Extended_Pictographic}✓]\uFE0F?/u;
/** A state in capitals needs no separator, unless the sentence leads up to it. */
const SHOUTED_FIRST = /^((?:WON'T |ON )?\p{Lu}{4,})\b(?! \p{Lu}{2})/u;
const SHOUTED_LAST =
  /(?<!\b(?:as|to|is|are|be|it|not|when|until|if|of|or|and|the|a|on|in|for|from|status|state|mostly|partially|almost|half)) ((?:WON'T |ON )?\p{Lu}{4,}|WON'T (?:DO|FIX))[.!]*(?: [\d./-]+)?$/u;
/** A picture marks a task, unless the sentence speaks of it. */
const asMark = (marks: string): RegExp =>
  new RegExp(
    String.raw`^[${marks}]|(?<!\b(?:a|an|the|with|as|to|or|and|green|red|[Ss]hows?|[Pp]rints?|[Uu]se|[Aa]dd|[Rr]eplace) )[${marks}]\uFE0F?(?!\uFE0F? ?(?:icon|emoji|mark|badge|button|symbol))`,
    'u',
  );
const [TICK, BAR] = [asMark(TICKS), asMark(BARS)];

/**
 * How a heading, item or paragraph is marked. A word counts only where it stands apart, so "Complete the form" and
 * "Show blocked users" are open. Where `isOrnament`, a ✅ or 🚫 is only a bullet, as in a list of dos and don'ts.
 */
export function progressOf(label: string, legend: Legend, isOrnament = false): TaskState {
  const boxed = progressOfBox(label, legend);
  if (boxed !== 'open') return boxed;
  const text = withoutBox(label).replace(/`[^`]*`|"[^"]*"|“[^”]*”|\]\([^)]*\)/g, '…');
  const bare = withoutEmphasis(text)
    .replace(/^(?:task|step|phase) (?=\d)/i, '')
    .replace(NUMBER, '');
  const pieces = [text, bare].flatMap((each) => each.split(SEPARATOR)).map((each) => tidy(withoutEmphasis(each)));
  const shouted = bare === bare.toUpperCase() ? [] : [SHOUTED_FIRST.exec(bare)?.[1], SHOUTED_LAST.exec(bare)?.[1]];
  const said = [...pieces.filter((piece) => !isOrdering(piece)), ...shouted]
    .map((each = '') => stateIn(each))
    .find(Boolean);
  if (said && !isOrnament && !/^blocked(?: by)?: *(?:none|nothing|no\W*$|[-–—]|\w*-?#?\d)/i.test(bare)) return said;
  if (!isOrnament && TICK.test(bare)) return 'done';
  if (!isOrnament && BAR.test(bare)) return 'blocked';
  return /^(?:~~|<(?:s|del|strike)>)/.test(tidy(bare)) ? 'dropped' : 'open';
}

/** Whether the last line of a wrapped item marks it. */
export const endsInDone = (line: string): boolean =>
  !line.includes(':') && /(?:✅|[-–—(] ?DONE)\W*$|✅ DONE/u.test(line.slice(-40));

/** A line such as "Done: the tests pass" or "Blocked" may well speak of the work, and cannot be taken for any. */
export const beginsWithState = (label: string): boolean =>
  stateIn(tidy(withoutEmphasis(label).split(':', 1)[0] ?? '')) !== undefined;

/** "Blocked by T003" only orders the tasks, as the queue does. */
const isOrdering = (words: string): boolean => /^blocked by (?:tasks? |steps? )?\p{L}{0,6}-?\d/iu.test(words);

/** How a heading such as "Done" or "Icebox" says that all under it stands, if it says no more than that. */
export function shelfOf(label: string, hasEntries = true): TaskState | undefined {
  const name = nameOf(label);
  return stateIn(name) ?? (hasEntries ? SHELVES.find(([, words]) => words.test(name))?.[0] : undefined);
}

/** What a status cell, or the value of a "Status:" line, says. */
export function progressOfStatus(status: string, legend: Legend): TaskState {
  const text = withoutEmphasis(status.slice(0, 200).replaceAll('`', ''));
  const words = tidy(withoutBox(text).replace(/[_-]/g, ' '));
  const said = shelfOf(words) ?? progressOf(text, legend);
  // A cross or a coloured dot alone means "not yet" to some, and "never" to others.
  if (said === 'open' && words === '' && /[❌✖🔴🟢]/u.test(text)) return 'unknown';
  if (said !== 'open' || OPEN_STATUS.test(words)) return said;
  return DONE_STATUS.test(words) ? 'done' : (stateIn(words.split(' ', 1)[0] ?? '') ?? 'unknown');
}

/** What a line such as "**Status:** done" says of the task that it stands in. */
export function progressInField(line: string, legend: Legend): TaskState | undefined {
  const text = tidy(withoutEmphasis(line.slice(0, 200).replace(/^[\s>]*(?:[-+*] )?/, '')));
  const [, name = '', value = ''] = /^(status|state|blocked(?: by| on)?|passes) ?: ?(.*)/i.exec(text) ?? [];
  if (name === '') return undefined;
  if (/^blocked/i.test(name))
    return /^(?:$|none|nothing|no\W*$|n\/a|[-–—])/i.test(value) || isOrdering(`blocked by ${value}`)
      ? undefined
      : 'blocked';
  const progress = progressOfStatus(line.slice(line.indexOf(':') + 1), legend);
  return progress === 'unknown' ? undefined : progress;
}

/** What a heading stands for. */
export type Role =
  /** "Task 3", "BUG-12" */
  | 'task'
  /** "Fix the login test" */
  | 'work'
  /** "Phase 2", "v1.4" */
  | 'stage'
  /** "To do", "High priority" */
  | 'list'
  /** "Rules", "Acceptance criteria": never work, even with boxes. */
  | 'rules'
  /** "Overview", "Dependencies": work only where it has boxes. */
  | 'background'
  /** "Backend", "Dark mode": it depends on what is under it and beside it. */
  | 'topic';

const TASK =
  /^(?:(?:sub-?)?task|todo|ticket|issue|bug|fix|item|job|aufgabe|tarea|tâche|задача|任务|タスク)[ -]?#?\p{Lu}?\d|^task ?:/iu;
const TASK_ID =
  /^\[?(?![PVQHM]\d\b|(?:UTF|ES|HTTP|ISO|SHA|RFC|EC|S3)[-\d\s])\p{Lu}{1,8}-?\d+(?:\.\d+)*[a-z]?(?:[\]:.)]| [-–—]|(?<=\d\d|-\d) )/u;
const STAGE =
  /^(?:(?:phase|stage|milestone|sprint|iteration|week|day|chunk|part|epic|wave|batch|round|track|release|version|fase|阶段|フェーズ) ?(?:\d[\d.]*[a-z]?|[a-z]|[ivx]+|one|two|three)\b|(?:epic|milestone|phase):|v\d|q[1-4]\b|\d{4}-\d\d)[\s:.)–—-]*/iu;
const RANK =
  '(?:(?:very )?high(?:est|er)?|medium|mid|normal|low(?:est|er)?|top|critical|urgent|major|minor|optional|(?:short|medium|mid|long|near)[ -]term|p\\d|immediate|now|next|soon|later|future|today|tonight|tomorrow|this \\w+|next \\w+|current|active|open|pending|planned|remaining|outstanding|upcoming|other|additional|small|new|ready|queued|in[ -]progress|doing|wip|not started)';
const WORK_NOUN =
  "(?:tasks?|to[ -]?do(?:'?s)?|backlog|queue|items|work|steps|actions|action items|bugs|issues|fixes|features|improvements|enhancements|chores|clean-?ups?|stories|user stories|tickets|ideas|misc(?:ellaneous)?|aufgaben|tareas|tâches|задачи|任务|待办|タスク)";
const LIST = whole(
  `(?:${RANK}[ /&-]*)+(?:priority|prio|sprint|up)? ?${WORK_NOUN}?`,
  `(?:(?:implementation|known|bug|my) )?${WORK_NOUN}(?: (?:list|breakdown|(?:for|found|discovered|to) .*))?`,
  `priority:? ?(?:\\d|${RANK})|up next|inbox|quick wins|(?:must|should|could|nice)[ -](?:to[ -])?haves?|ready (?:to|for) \\w+`,
  '(?:(?:fix|implementation|action|build) )?plan|roadmap|checklist',
);
/** "Project rules" explain the file, where "Firewall rules" may well be work. */
const OF_THE_FILE =
  '(?:(?:general|global|important|additional|other|final|standing|shared|common|key|hard|ground|house|my|current|overall|suggested|recommended|project|repo|repository|file|folder|directory|codebase|code|coding|style|commit|git|technical|tech|design|testing|dev|developer|development|implementation|execution|working|task|phase|session|agent|coordination|priority|success|useful|external|reference|format) )*';
const RULES = whole(
  "(?:[\\w/'-]+ ){0,3}(?:constraints|conventions|guidelines|guardrails|principles|criteria(?: checklist)?|legend|assumptions|learnings|non-goals)",
  `${OF_THE_FILE}(?:notes?|rules|instructions|template|exit conditions)`,
  '(?:notes?|rules|instructions|guidelines|conventions|constraints) (?:for|on|to|about|and|&) .*',
  '(?:task )?format(?::.*)?|key|states|statuses|definition of (?:done|ready)|done (?:when|means)|acceptance|(?:open )?questions|how (?:to|this|it|we) .*',
  "(?:validation|review|self-review|quality|pr) checklist|task completeness.*|(?:for|before|after) (?:each|every|all|you) .*|always|never|don'?ts?|do not(?: touch| change)?|important|keep in mind|remember|(?:explicitly )?(?:out of|not in) scope.*",
);
const BACKGROUND = whole(
  "(?:[\\w/'-]+ ){0,2}(?:overview|summary|context|background|goals?|objectives?|purpose|scope|architecture|stack|strategy|approach|decisions|glossary|risks|sequencing|prerequisites)(?:(?::| &| and) .*)?",
  `${OF_THE_FILE}(?:structure|layout|references?|resources|links|metrics|examples?|order|status|progress|timeline|estimates?|process)(?:(?::| &| and) .*)?`,
  'about(?: .*)?|intro(?:duction)?|description|motivation|why|problem(?: statement)?|current state|(?:table of )?contents|see also|appendix.*|related.*|parallel .*|execution .*',
  '(?:(?:task|phase) )?dependencies(?: (?:&|and) .*)?|dependency graph|(?:relevant |key )?files(?: to \\w+)?|file map|requirements|environment|(?:\\w+ )?commands|workflow|usage|(?:final )?verification|.+ checklist|inputs?',
);

const VERBS = new Set(
  `add adjust allow analyse analyze apply automate avoid bump change choose clarify clean collect combine configure
  consolidate convert correct create decide decouple deduplicate define delete deprecate disable drop eliminate enable
  enforce ensure expand explain expose extend extract find finish fix generate get give handle harden hide implement
  improve increase initialise initialize integrate introduce investigate let make mend merge migrate modernise modernize
  move optimise optimize prepare prevent publish put reduce refactor reject remove rename reorganise reorganize repair
  replace reproduce resolve restore restructure retire revert rewrite rework rotate send show simplify speed split stop
  teach tidy translate turn unify update upgrade validate verify wire write`.split(/\s+/),
);
/** These are nouns too: "Test infrastructure", "Build pipeline". */
const NOUN_VERBS =
  /^(?:[Aa]udit|[Bb]uild|[Cc]ache|[Cc]heck|[Cc]omplete|[Dd]eploy|[Dd]ocument|[Ee]xport|[Ii]mport|[Ii]nstall|[Ll]og|[Pp]ort|[Pp]rint|[Rr]ead|[Rr]eview|[Rr]un|[Ss]et|[Ss]upport|[Ss]witch|[Tt]est|[Uu]se|\p{L}{3,}(?:ate|i[sz]e|ify)) (?!and )\p{Ll}/u;

/** A heading without its marks, its number and what it has in brackets. */
function nameOf(label: string): string {
  const text = tidy(withoutEmphasis(withoutBox(label)).replace(/~~|\([^)]*\)|\[[^\]]*\]/g, ''));
  return text.replace(/^(?!P\d)(?:\d+(?:\.\d+)*|\p{Lu}(?=[.)]| —))[.):]?\s+(?:[-–—]\s+)?/u, '').replace(/\s*:$/, '');
}

function givesOrder(name: string): boolean {
  const [first = '', second = ''] = name.toLowerCase().split(' ');
  if (/^(?:|&|and|\/|\+)$/.test(second)) return false;
  return (
    VERBS.has(first) ||
    (/^(?:the|a|an|all|every|our)$/.test(second) &&
      !/^(?:about|for|in|on|of|before|after|how|what|why|when)$|ing$|:$/.test(first))
  );
}

export function roleOf(label: string): Role {
  const plain = tidy(withoutEmphasis(withoutBox(label)).replaceAll('~~', ''));
  const name = nameOf(label);
  if (TASK.test(name) || TASK_ID.test(plain)) return 'task';
  if (LIST.test(name)) return 'list';
  if (STAGE.test(name)) return /^\S+ (?:backlog|tasks)\b/i.test(name) ? 'list' : 'stage';
  if (givesOrder(name) || isStep(name) || /^(?:user )?story \d/i.test(name)) return 'work';
  if (NOUN_VERBS.test(name) && !/^\w+ \w+s$/.test(name)) return 'topic';
  if (RULES.test(name)) return 'rules';
  if (BACKGROUND.test(name)) return 'background';
  return /^P\d\b/.test(name) ||
    (LIST.test(name.split(/:| [-–—] /, 1)[0] ?? '') && !/^(?:bug|todo|task|fix):/i.test(name))
    ? 'list'
    : 'topic';
}

/** Whether a heading may name a piece of work, by the words after any "Phase 2:". Its neighbours settle that. */
export function soundsLikeWork(label: string): boolean {
  const name = nameOf(label);
  const words = name.replace(STAGE, '');
  return (
    givesOrder(words) || NOUN_VERBS.test(words) || (words === name && !/[&,]/.test(name) && name.split(' ').length > 4)
  );
}

/** Whether a heading or a lead introduces the parts of one task. */
export const introducesSteps = (label: string): boolean =>
  /^(?:steps|sub-?tasks|acceptance(?: criteria)?|done when)$/i.test(nameOf(label));

export const isSample = (label: string): boolean =>
  /\b(?:examples?|template|format)\b/i.test(label) && ['rules', 'background'].includes(roleOf(label));
export const isSummary = (label: string): boolean =>
  /\b(?:summary|overview|status|progress|goals?|objectives?|requirements|prerequisites|verification|checklist)\b/i.test(
    label,
  );

const STATUS_COLUMN = whole('status|state|done\\??|completed?\\??|progress|estado|statut|статус|状态|状態');
/** The best name comes first. */
const TASK_COLUMNS = [
  'task|todo|to do|aufgabe|任务',
  'title|work|item|feature|story|action|summary|what',
  'description|name|issue|bug|step|phase|milestone',
].map((names) => whole(`(?:\\w+ )?(?:${names})(?: (?:name|title|description))?`));

/** Where a table has its status and its task, or -1. */
export function columnsOf(head: readonly string[]): { status: number; task: number } {
  const names = head.map((cell) => withoutEmphasis(cell.slice(0, 100)));
  const status = names.findIndex((name) => STATUS_COLUMN.test(tidy(name)) || (name !== '' && TICK.test(name)));
  const task = TASK_COLUMNS.map((words) => names.findIndex((name) => words.test(name))).find((index) => index >= 0);
  return { status, task: task ?? -1 };
}

/** The id with which a heading or a cell begins, such as "t3" for "T-003: …" or "3" for "Task 3". */
export function idOf(label: string): string | undefined {
  const [, letters = '', digits] =
    /^[[#]?(?:task[ -]?)?(\p{L}{0,8})[ -]?0*(\d+(?:\.\d+)*)\b/iu.exec(
      tidy(withoutEmphasis(withoutBox(label.slice(0, 100)))),
    ) ?? [];
  return digits && `${letters.toLowerCase()}${digits}`;
}

/** What people write to keep an empty list's place. */
export const isPlaceholder = (label: string): boolean =>
  label.length < 60 &&
  /^[\s_*(]*(?:(?:none|nothing|empty|no (?:\w+ )?(?:tasks|items))(?: (?:yet|currently|here|so far|right now))*|tbd|[-–—…]|\.\.\.)[\s_*).]*$|^\[[ xX]?\]$/i.test(
    label,
  );
