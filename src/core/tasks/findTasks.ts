import { allIn, type Block } from './markdownBlocks';
import {
  beginsWithState,
  boxOf,
  columnsOf,
  endsInDone,
  hasNumber,
  idOf,
  introducesSteps,
  isNumberedTask,
  isPlaceholder,
  isSample,
  isSummary,
  isStep,
  legendIn,
  progressInField,
  progressOf,
  progressOfStatus,
  roleOf,
  shelfOf,
  soundsLikeWork,
  type Legend,
  type TaskState,
  type Role,
} from './taskWords';

/** The two readings between which a user can choose. */
export type SplitBy = 'sections' | 'items';

export interface FoundTask {
  /** The task, and any code or quotation that follows it. */
  blocks: [Block, ...Block[]];
  progress: TaskState;
  /** The headings above it that say what it is about. */
  under: Block[];
  /** Of a row. */
  table?: Block;
}

export interface Findings {
  /** The file's blocks, without its title. */
  body: readonly Block[];
  found: FoundTask[];
  /** All that is done, dropped or blocked, in a task or outside one. */
  withheld: Set<Block>;
}

/** From the surest sign of a task to the weakest. A file is read by the first that it shows. */
const SIGNS = ['marks', 'statuses', 'headings', 'bullets', 'paragraphs'] as const;
type Sign = (typeof SIGNS)[number];

/** More boxes than this under a topic are a list of tasks, however it is introduced. */
const MOST_STEPS = 7;

const isSection = ({ type }: Block): boolean => type === 'section';
const isBox = ({ type, label }: Block): boolean => type === 'item' && boxOf(label) !== undefined;
const isProse = ({ children }: Block): boolean =>
  children.every(({ type }) => ['paragraph', 'code', 'quote', 'rule'].includes(type));
const isReference = (role: Role): boolean => role === 'rules' || role === 'background';
const most = <T>(all: readonly T[], test: (each: T) => boolean): boolean => all.filter(test).length * 2 > all.length;

/** Decides which blocks of a file are its tasks, and how each stands. */
export function findTasks(blocks: readonly Block[], lines: readonly string[], reading?: SplitBy): Findings {
  const file = new Outline(blocks, lines);
  const { title, body } = withoutTitle(blocks, file);
  const under = title && file.roleOf(title) === 'work' ? [title] : [];
  let found: FoundTask[] = [];
  for (const sign of SIGNS) {
    found = new Search(file, sign, reading).within(body, undefined, under);
    if (found.some((each) => !file.isShelved(each.blocks[0]))) break;
  }
  const progressOfTask = new Map(found.map(({ blocks: [first], progress }) => [first, progress]));
  // A phase whose tasks are all done has nothing to say to the others.
  const isSpent = (block: Block): boolean => {
    if (!isSection(block) || file.roleOf(block) === 'list') return false;
    const states = allIn([block]).flatMap((part) => progressOfTask.get(part) ?? []);
    return states.length > 0 && !states.includes('open');
  };
  const isRemark = ({ type, label, children }: Block): boolean =>
    type === 'item' && children.length < 2 && beginsWithState(label);
  const withheld = allIn(body).filter(
    (block) => (file.progressOf(block) !== 'open' && !isRemark(block)) || isSpent(block),
  );
  return {
    body,
    found,
    withheld: new Set([...withheld, ...found.flatMap((each) => (each.progress === 'open' ? [] : each.blocks))]),
  };
}

/** The title is a first heading that stands over all the work, or a bare one above its like. */
function withoutTitle(blocks: readonly Block[], file: Outline): { title?: Block; body: readonly Block[] } {
  const [title, ...others] = blocks.filter(isSection);
  if (title?.level !== 1 || file.roleOf(title) === 'task' || file.progressOf(title) !== 'open') return { body: blocks };
  const isWork = file.roleOf(title) === 'work';
  const explains = (part: Block): boolean => isReference(file.roleOf(part)) || introducesSteps(part.label);
  const hasParts = title.children.some((part) =>
    part.type === 'section' || part.type === 'lead' ? !explains(part) : part.type === 'list' || part.type === 'table',
  );
  const isAside = (other: Block): boolean => isReference(file.roleOf(other)) || file.isShelved(other);
  const standsOver =
    others.length === 0 ? !isWork || hasParts : !isWork && title.children.some(isSection) && others.every(isAside);
  const isBare =
    !isWork &&
    title.children.length === 0 &&
    others.every(({ children }) => children.length > 0) &&
    (others.length > 1 || others.some(({ children }) => children.some(({ type }) => type !== 'paragraph')));
  if (!standsOver && !isBare) return { body: blocks };
  const body = blocks.flatMap((block) => (block === title ? title.children : [block]));
  return isBare ? { ...withoutTitle(body, file), title } : { title, body };
}

/** Kiro may write "2.1" beside "2." and not under it. */
function nestByNumber(list: Block): void {
  const items: Block[] = [];
  for (const item of list.children) {
    const before = items.at(-1);
    if (before && isBox(before) && idOf(item.label)?.startsWith(`${idOf(before.label)}.`)) {
      before.children.push(item);
      before.end = item.end;
    } else items.push(item);
  }
  list.children = items;
}

/** What each block of a file says of itself. */
class Outline {
  private readonly progress = new Map<Block, TaskState>();
  private readonly roles = new Map<Block, Role>();
  private readonly shelved = new Set<Block>();
  private readonly legend: Legend;
  private readonly headingIds: Set<string | undefined>;
  readonly hasBoxes: boolean;
  /** What tables say of tasks that are set out elsewhere in the file. */
  private readonly tabled = new Map<string | undefined, TaskState>();

  constructor(
    blocks: readonly Block[],
    private readonly lines: readonly string[],
  ) {
    this.legend = legendIn(lines);
    const all = allIn(blocks);
    this.hasBoxes = all.some(isBox);
    this.headingIds = new Set(all.filter(isSection).flatMap(({ label }) => idOf(label) ?? []));
    for (const list of all.filter(({ type }) => type === 'list')) nestByNumber(list);
    for (const table of all.filter(({ type }) => type === 'table')) this.readTable(table);
    this.tabled.delete(undefined);
    this.read(blocks, 'open', false);
  }

  progressOf(block: Block): TaskState {
    return this.progress.get(block) ?? 'open';
  }

  /** Whether it is, or stands under, a heading such as "Done". */
  isShelved(block: Block): boolean {
    return this.shelved.has(block);
  }

  roleOf(block: Block): Role {
    const role = this.roles.get(block) ?? roleOf(block.label);
    this.roles.set(block, role);
    return role;
  }

  /** Whether a row's task has a section of its own too. */
  isSetOut({ cells }: Block): boolean {
    return cells.slice(0, 2).some((cell) => this.headingIds.has(idOf(cell)));
  }

  /** What a "Status:" line of its own says. */
  statusOf({ children }: Block): TaskState | undefined {
    const own = children.flatMap((child) =>
      child.type === 'list' ? child.children.filter((item) => !isBox(item)) : [child],
    );
    return own
      .filter(({ type }) => ['paragraph', 'quote', 'lead', 'item'].includes(type))
      .flatMap(({ type, start, end }) =>
        this.lines.slice(start, type === 'item' || type === 'lead' ? start + 1 : Math.min(end, start + 12)),
      )
      .filter((line) => line.includes(':'))
      .map((line) => progressInField(line, this.legend))
      .find(Boolean);
  }

  private readTable({ cells: head, children: rows }: Block): void {
    const { status, task } = columnsOf(head);
    for (const row of rows) {
      const marked = [row.cells[0], row.cells[task]].map((cell = '') => progressOf(cell.slice(0, 400), this.legend));
      const said = status < 0 ? 'open' : progressOfStatus(row.cells[status] ?? '', this.legend);
      const progress = [said, ...(task < 0 ? [] : marked)].find((each) => each !== 'open') ?? 'open';
      this.progress.set(row, progress);
      if (task >= 0 && progress !== 'unknown') this.tabled.set(idOf(row.cells[status === 0 ? 1 : 0] ?? ''), progress);
    }
  }

  private read(blocks: readonly Block[], above: TaskState, isOrnament: boolean, isShelved = false): void {
    for (const block of blocks) {
      const isHeading = block.type === 'section' || block.type === 'lead';
      const shelf = isHeading ? this.shelfOf(block, blocks) : undefined;
      const progress = above === 'open' ? (shelf ?? this.marksOf(block, isOrnament)) : above;
      this.progress.set(block, progress);
      if (isShelved || shelf) this.shelved.add(block);
      const explains = isHeading ? this.roleOf(block) === 'rules' : isOrnament;
      // An item's first paragraph is the item's own label.
      const parts = block.type === 'item' ? block.children.filter(({ start }) => start > block.start) : block.children;
      if (block.type !== 'quote') this.read(parts, progress, explains, this.shelved.has(block));
    }
  }

  private shelfOf(heading: Block, siblings: readonly Block[]): TaskState | undefined {
    // In a plan, what is out of scope is a rule for every task. In a backlog it is one more state.
    if (
      /(?:out of|not in) scope/i.test(heading.label) &&
      (allIn(heading.children).some(isBox) || siblings.some((each) => isSection(each) && shelfOf(each.label)))
    )
      return 'dropped';
    return shelfOf(
      heading.label,
      heading.children.some(({ type }) => type !== 'paragraph' && type !== 'rule'),
    );
  }

  private marksOf(block: Block, isOrnament: boolean): TaskState {
    const { type, label } = block;
    if (type === 'row') return this.progressOf(block);
    if (label === '') return 'open';
    if (type === 'paragraph') return progressOf(label, this.legend, true);
    const role = type === 'item' ? undefined : this.roleOf(block);
    const isPictured = role !== undefined && (role === 'list' || isReference(role)) && /^\W*[✅✔☑🚫⛔🛑]/u.test(label);
    const marked = progressOf(
      label,
      this.legend,
      isPictured || role === 'rules' || (isOrnament && !role && !isBox(block)),
    );
    if (marked !== 'open' || (role && isReference(role)) || (block.level === 1 && block.children.some(isSection)))
      return marked;
    const [words] = block.children;
    const wrapped = type === 'item' && words && words.end - words.start > 1 ? this.lines[words.end - 1] : undefined;
    if (endsInDone(wrapped ?? '')) return 'done';
    return this.statusOf(block) ?? (type === 'section' ? this.tabled.get(idOf(label)) : undefined) ?? 'open';
  }
}

/** One pass over a file, which takes for a task whatever shows `sign` or a surer one. */
class Search {
  constructor(
    private readonly file: Outline,
    private readonly sign: Sign,
    private readonly reading: SplitBy | undefined,
  ) {}

  /** The tasks among the parts of a group, or of the file if there is no `parent`. */
  within(blocks: readonly Block[], parent: Block | undefined, under: Block[]): FoundTask[] {
    const { file } = this;
    const sections = blocks.filter(isSection);
    const isTask = this.judgeAmong(sections, parent);
    const hasTaskBeside = sections.some((each) => file.roleOf(each) === 'task' || this.hasTaskHeadings(each));
    // A plan that says "Task 1" has no other tasks, whatever boxes its other sections hold.
    const isPlan = !this.reading && allIn(sections).some((each) => isSection(each) && isNumberedTask(each.label));
    const inSections = sections.flatMap((section): FoundTask[] => {
      const role = file.roleOf(section);
      if (file.isShelved(section)) return this.shelvedIn(section);
      // Plans often put their tasks one level down, straight after a section of rules.
      if (isReference(role) && this.hasTaskHeadings(section))
        return this.within(section.children.filter(isSection), parent, under);
      if (role === 'rules' || (role === 'background' && (hasTaskBeside || !this.hasWork(section)))) return [];
      const isMarked = boxOf(section.label) !== undefined || file.progressOf(section) !== 'open';
      if (role === 'topic' && isPlan && !isMarked && !this.hasTaskHeadings(section)) return [];
      if (isTask(section)) return [{ blocks: [section], progress: this.progressOfTask(section), under }];
      return this.within(section.children, section, role === 'list' ? under : [...under, section]);
    });
    const own = blocks.filter((block) => !isSection(block));
    const isList = parent !== undefined && file.roleOf(parent) === 'list' && inSections.length === 0;
    const loose = this.reading === 'sections' ? [] : this.looseIn(own, isList, under);
    return [...loose, ...inSections].toSorted((a, b) => a.blocks[0].start - b.blocks[0].start);
  }

  private accepts(sign: Sign): boolean {
    return SIGNS.indexOf(sign) <= SIGNS.indexOf(this.sign);
  }

  /** Tells of each of these sections whether it is one task, or else only holds tasks or explains them. */
  private judgeAmong(sections: readonly Block[], parent: Block | undefined): (section: Block) => boolean {
    const { file, reading } = this;
    const having = (...roles: Role[]): Block[] =>
      sections.filter((section) => roles.includes(file.roleOf(section)) && !file.isShelved(section));
    const named = having('work', 'topic');
    const hasBoxes = (section: Block): boolean => this.boxesIn(section).length > 0;
    const isDescribed = (section: Block): boolean =>
      section.children[0]?.type === 'paragraph' && this.boxesIn(section).length <= MOST_STEPS;
    const isListed = parent !== undefined && ['list', 'stage'].includes(file.roleOf(parent));
    const isGrouped =
      having('task').length > 0 ||
      sections.some((each) => this.hasTaskHeadings(each)) ||
      having('stage').some(hasBoxes) ||
      having('list').some((each) => !isProse(each));
    const areWork =
      most(named, (section) => this.namesWork(section) || soundsLikeWork(section.label)) ||
      (isListed && most(named, ({ label }) => hasNumber(label))) ||
      (named.length > 1 && named.some(hasBoxes) && most(named, isDescribed) && !isGrouped);
    const stagesAreWork = most(having('stage'), ({ label }) => soundsLikeWork(label));
    const hasWorkBeside = !isGrouped && named.some((section) => this.namesWork(section));
    const areHeadings = this.accepts('headings') && (named.length > 1 || reading === 'sections');

    return (section) => {
      const role = file.roleOf(section);
      const boxes = this.boxesIn(section);
      const parts = section.children.filter(isSection);
      if (this.hasTaskHeadings(section)) return false;
      if (reading === 'items' && (boxes.length > 0 || (this.sign !== 'marks' && this.hasBullets(section))))
        return false;
      if (reading === 'items' && this.sign === 'marks' && this.hasBullets(section) && !sections.some(hasBoxes))
        return false;
      if (role === 'task') return true;
      if (reading === 'sections')
        return role === 'list'
          ? parts.length === 0 && section.children.length > 0
          : parts.length === 0 || sections.length > 1;
      if (role === 'list')
        return (
          isProse(section) &&
          section.children.some(({ label }) => !isPlaceholder(label)) &&
          (hasWorkBeside || (this.accepts('headings') && named.length > 0))
        );
      if (role === 'background' || this.hasStatusTable(section)) return false;
      if (most(boxes, ({ label }) => hasNumber(label))) return false;
      if (this.namesWork(section)) return true;
      if (most(parts, (part) => this.namesWork(part) || (role === 'stage' && hasNumber(part.label)))) return false;
      if (parts.some((part) => ['stage', 'list'].includes(file.roleOf(part)) || file.isShelved(part))) return false;
      if (role === 'stage') return boxes.length > 0 ? stagesAreWork : section.children.length > 0;
      if (boxes.length > 0) return areWork;
      const isAmongLists =
        isListed &&
        !named.some(hasBoxes) &&
        having('task').length === 0 &&
        !hasBoxes({ ...section, children: parent.children.filter((each) => !isSection(each)) });
      return isAmongLists || hasWorkBeside || (areWork && !isGrouped && named.length > 1) || areHeadings;
    };
  }

  /** Whether a section shows by itself that it is one piece of work. */
  private namesWork(section: Block): boolean {
    const { file } = this;
    const role = file.roleOf(section);
    if (role === 'work' || most(this.boxesIn(section), ({ label }) => isStep(label))) return true;
    if (role !== 'topic') return false;
    const isMarked = file.progressOf(section) !== 'open' && this.boxesIn(section).length === 0;
    const hasSteps = section.children.some(
      ({ type, label }) => (type === 'lead' || type === 'section') && introducesSteps(label),
    );
    return isMarked || hasSteps || boxOf(section.label) !== undefined || file.statusOf(section) !== undefined;
  }

  /** The outermost boxes, but for those that only state rules. */
  private boxesIn({ children }: Block): Block[] {
    return children.flatMap((child) => {
      if (isBox(child)) return [child];
      const isRules = (child.type === 'section' || child.type === 'lead') && this.file.roleOf(child) === 'rules';
      return child.type === 'quote' || (isRules && !introducesSteps(child.label)) ? [] : this.boxesIn(child);
    });
  }

  private hasTaskHeadings({ label, children }: Block): boolean {
    return !isSample(label) && allIn(children).some((part) => isSection(part) && this.file.roleOf(part) === 'task');
  }

  /** Whether a heading such as "Dependencies" has work under it. A summary's counts only where there is no other. */
  private hasWork(section: Block): boolean {
    if (isSample(section.label) || (isSummary(section.label) && !this.accepts('statuses'))) return false;
    return this.boxesIn(section).length > 0 || (this.accepts('statuses') && this.hasStatusTable(section));
  }

  private hasBullets({ children }: Block): boolean {
    return allIn(children).some(({ type }) => type === 'item' || type === 'row');
  }

  private hasStatusTable({ children }: Block): boolean {
    return allIn(children).some(
      ({ type, cells }) => type === 'table' && Object.values(columnsOf(cells)).every((index) => index >= 0),
    );
  }

  /** A task is done too once all its steps are. */
  private progressOfTask(task: Block): TaskState {
    const { file } = this;
    const own = file.progressOf(task);
    if (own !== 'open') return own;
    const boxes = this.boxesIn(task);
    const isOnlyList = isSection(task) && task.children.every(({ type }) => type === 'list' || type === 'rule');
    const steps = boxes.length === 0 && isOnlyList ? task.children.flatMap(({ children }) => children) : boxes;
    // Kiro leaves a task's own box open after its last numbered step. Other open boxes mean what they say.
    if (boxOf(task.label) !== undefined && !steps.every(({ label }) => hasNumber(label))) return 'open';
    const states = steps.map((step) => file.progressOf(step));
    return states.includes('open') ? 'open' : (states.find((state) => state !== 'done') ?? states[0] ?? 'open');
  }

  /** What stands under a heading such as "Done", so that it can be counted. */
  private shelvedIn({ children }: Block): FoundTask[] {
    const entries = children.flatMap((child) =>
      child.type === 'list' || child.type === 'table' ? child.children : isSection(child) ? [child] : [],
    );
    return entries.map((entry) => ({ blocks: [entry], progress: this.file.progressOf(entry), under: [] }));
  }

  /** The tasks among blocks that have no heading of their own. `isList` says that a heading such as "To do" is above. */
  private looseIn(blocks: readonly Block[], isList: boolean, under: Block[]): FoundTask[] {
    const { file } = this;
    const hasBoxes = allIn(blocks).some(isBox);
    const isOnlyProse = !allIn(blocks).some(({ type }) => type === 'item' || type === 'row');
    const found: FoundTask[] = [];
    let last: FoundTask | undefined;
    for (const block of blocks) {
      if (last && (block.type === 'code' || (block.type === 'quote' && last.blocks[0].type !== 'item'))) {
        last.blocks.push(block);
        continue;
      }
      const tasks = ((): FoundTask[] => {
        switch (block.type) {
          case 'lead': {
            const role = file.roleOf(block);
            if (file.isShelved(block)) return this.shelvedIn(block);
            if (
              isReference(role) &&
              !(this.accepts('statuses') && hasBoxes) &&
              (role === 'rules' || !this.hasWork(block))
            )
              return [];
            const isNamed = role === 'list' && !(hasBoxes && this.boxesIn(block).length === 0);
            return this.looseIn(
              block.children,
              isNamed || (isList && !hasBoxes),
              role === 'list' ? under : [...under, block],
            );
          }
          case 'list':
            return allIn([block]).some(isBox) || (isList && !hasBoxes) || this.accepts('bullets')
              ? this.itemsIn(block, under)
              : [];
          case 'table':
            return this.rowsIn(block, under);
          case 'paragraph':
          case 'code':
          case 'quote':
            return (this.accepts('paragraphs') || (isList && isOnlyProse && soundsLikeWork(block.label))) &&
              !this.reading &&
              !isPlaceholder(block.label)
              ? [{ blocks: [block], progress: progressOf(block.label, new Map()), under }]
              : [];
          default:
            return [];
        }
      })();
      found.push(...tasks);
      last = block.type === 'table' ? undefined : tasks.at(-1);
    }
    return found;
  }

  private itemsIn({ children: items }: Block, under: Block[]): FoundTask[] {
    return items.flatMap((item): FoundTask[] => {
      if (isPlaceholder(item.label) && item.children.length < 2) return [];
      const role = isBox(item) ? undefined : this.file.roleOf(item);
      const lists = item.children.filter(({ type }) => type === 'list');
      if (role === 'rules' && lists.length > 0) return [];
      if (lists.length > 0 && (role === 'list' || (role === 'stage' && this.boxesIn(item).length > 0)))
        return lists.flatMap((list) => this.itemsIn(list, role === 'list' ? under : [...under, item]));
      return [{ blocks: [item], progress: this.progressOfTask(item), under }];
    });
  }

  private rowsIn(table: Block, under: Block[]): FoundTask[] {
    const { status, task } = columnsOf(table.cells);
    // Beside boxes, or headings with its ids, a table only sums them up.
    const isOwn = !this.file.hasBoxes && !most(table.children, (row) => this.file.isSetOut(row));
    const sign =
      status >= 0 && task >= 0 ? (isOwn ? 'marks' : 'statuses') : status >= 0 || task >= 0 ? 'bullets' : undefined;
    if (!sign || !this.accepts(sign)) return [];
    return table.children
      .filter(({ cells }) => cells.some((cell, column) => column !== status && !isPlaceholder(cell)))
      .map((row) => ({ blocks: [row], progress: this.file.progressOf(row), under, table }));
  }
}
