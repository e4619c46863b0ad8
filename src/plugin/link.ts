import type { LinkState, Orders } from '../sessions/link/messages';
import type { Engine } from './engine';

/** This process's end of the link. */
export interface Link {
  folder: string;
  state: LinkState;
  orders?: Orders;
  /** Who has submitted the prompt that the next turn will begin with. */
  nextStarter: LinkState['turn']['startedBy'];
  /** When that prompt or command was submitted. */
  submittedAt?: number;
  /** A command of ours that is running, and the agent that does its work, if one does. */
  command?: { agentId?: string; reason: string };
  /** Reports wait for this, while Claude Code builds the request for a prompt of ours. */
  lull?: Promise<void>;
  saving?: Promise<void>;
  unsaved: boolean;
  later?: object;
}

const UNHURRIED_MS = 300;
/** The conversation of a turn that the user has left, so that its stop is not there again when they come back. */
const LEFT = 'left';

export const fileOf = ({ folder, state }: Link, kind?: string): string =>
  `${folder}/${state.link}${kind ? `.${kind}` : ''}.json`;

export async function readJson<T>($: Engine, path: string): Promise<T | undefined> {
  try {
    return JSON.parse(await $.fs.read(path)) as T;
  } catch {
    return undefined;
  }
}

/** Where the link's files go, and for which session of ours. Undefined for a `claude` that is to be left alone. */
async function findPlace(
  $: Engine,
  isInteractive: boolean,
): Promise<(Pick<LinkState, 'session' | 'place' | 'isDesktop'> & { folder: string }) | undefined> {
  const session = await $.env.get('CLAUDE_AUTO_SESSION');
  const installed = await readJson<{ links: string }>($, `${$.plugin.root}/claude-auto.json`);
  const isBackground = (await $.env.get('CLAUDE_CODE_SESSION_KIND')) === 'bg';
  if (!installed) {
    const folder = await $.env.get('CLAUDE_AUTO_LINKS');
    return folder && session && isInteractive && !isBackground ? { folder, session, place: 'terminal' } : undefined;
  }
  // A tool's `claude` inherits the panel's entry point. Background sessions all inherit from whoever began the first.
  if (!isBackground && (session || (await $.env.get('CLAUDE_CODE_CHILD_SESSION')))) return undefined;
  const outside = { folder: installed.links, session: null };
  if (isInteractive) return { ...outside, place: isBackground ? 'background' : 'terminal' };
  const entryPoint = await $.env.get('CLAUDE_CODE_ENTRYPOINT');
  const isDesktop = entryPoint === 'claude-desktop';
  return isDesktop || entryPoint === 'claude-vscode' ? { ...outside, place: 'panel', isDesktop } : undefined;
}

/** Only whether each is set. Claude Code wants every name spelled out in a call of its own. */
async function secretVariables($: Engine): Promise<string[]> {
  const isSet = {
    CLAUDE_CODE_OAUTH_TOKEN: Boolean(await $.env.get('CLAUDE_CODE_OAUTH_TOKEN')),
    ANTHROPIC_API_KEY: Boolean(await $.env.get('ANTHROPIC_API_KEY')),
    ANTHROPIC_AUTH_TOKEN: Boolean(await $.env.get('ANTHROPIC_AUTH_TOKEN')),
    ANTHROPIC_CUSTOM_HEADERS: Boolean(await $.env.get('ANTHROPIC_CUSTOM_HEADERS')),
    ANTHROPIC_FOUNDRY_API_KEY: Boolean(await $.env.get('ANTHROPIC_FOUNDRY_API_KEY')),
    ANTHROPIC_FOUNDRY_AUTH_TOKEN: Boolean(await $.env.get('ANTHROPIC_FOUNDRY_AUTH_TOKEN')),
    ANTHROPIC_AWS_API_KEY: Boolean(await $.env.get('ANTHROPIC_AWS_API_KEY')),
    AWS_BEARER_TOKEN_BEDROCK: Boolean(await $.env.get('AWS_BEARER_TOKEN_BEDROCK')),
    AWS_SECRET_ACCESS_KEY: Boolean(await $.env.get('AWS_SECRET_ACCESS_KEY')),
    GOOGLE_APPLICATION_CREDENTIALS: Boolean(await $.env.get('GOOGLE_APPLICATION_CREDENTIALS')),
  };
  return Object.entries(isSet).flatMap(([name, set]) => (set ? name : []));
}

export async function openLink($: Engine, isInteractive: boolean): Promise<Link | undefined> {
  const startedAt = Date.now();
  const found = await findPlace($, isInteractive);
  if (!found) return undefined;
  const { folder, ...where } = found;
  const { status = 'idle', waitingFor } = (await $.session.info()).state ?? {};
  const state: LinkState = {
    ...where,
    link: crypto.randomUUID().slice(0, 8),
    configDir: (await $.env.get('CLAUDE_CONFIG_DIR')) ?? null,
    transcriptPath: '',
    conversation: { id: '', cwd: '' },
    startedAt,
    status,
    statusAt: startedAt,
    waitingFor,
    version: (await $.session.version()).version,
    secretVariables: await secretVariables($),
    turn: {
      number: 0,
      startedBy: 'claude',
      startedAt,
      conversationId: '',
      asked: false,
      end: { reason: 'none', at: startedAt },
    },
    interrupted: false,
    permissionMode: (await $.state.get({ plugin: 'engine', key: 'mode' })).value ?? null,
    rateLimits: [],
    rateLimitsAt: startedAt,
    draft: null,
    heard: 0,
    question: null,
    receipt: null,
    ended: null,
  };
  return { folder, state, nextStarter: 'claude', unsaved: false };
}

/** Resolves once these changes are on the disk, or cannot be. */
export function report($: Engine, link: Link, changes: Partial<LinkState> = {}): Promise<void> {
  Object.assign(link.state, changes);
  link.unsaved = true;
  return (link.saving ??= save($, link));
}

/** With no host to hear it, news can wait until Claude has done its own work. */
export function reportSoon($: Engine, link: Link, changes: Partial<LinkState>): void {
  if (link.orders?.host === 'present' || link.state.session !== null) return void report($, link, changes);
  reportLater($, link, changes);
}

export function reportLater($: Engine, link: Link, changes: Partial<LinkState>): void {
  Object.assign(link.state, changes);
  link.later ??= $.clock.after(UNHURRIED_MS, () => {
    link.later = undefined;
    void report($, link);
  });
}

async function save($: Engine, link: Link): Promise<void> {
  try {
    await link.lull;
    while (link.unsaved) {
      link.unsaved = false;
      const [isThere, id, cwd, info, model] = await Promise.all([
        $.fs.exists(link.folder),
        $.session.id(),
        $.session.root(),
        $.session.info(),
        $.session.model(),
      ]);
      const { state } = link;
      Object.assign(state, { conversation: { id, cwd }, transcriptPath: info.transcriptPath, model });
      // A plugin that is reloaded starts within a command, and may miss its end.
      if (state.turn.number === 0 && state.status === 'busy' && info.state?.status === 'idle') state.status = 'idle';
      state.turn.conversationId ||= state.turn.number > 0 ? id : '';
      if (state.turn.number > 0 && state.turn.end && state.turn.conversationId !== id) state.turn.conversationId = LEFT;
      // A write would make the folder again after Claude Auto has been removed.
      if (isThere) await $.fs.write(fileOf(link), JSON.stringify(state));
    }
  } catch {
    // The host hears nothing, and does without the link.
  } finally {
    link.saving = undefined;
  }
}
