import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { providerVariables } from '../claude/environment';
import { findClaude } from '../claude/findClaude';
import type { Command } from '../core/recovery/events';
import { hasPendingWork } from '../core/recovery/state';
import { fail, succeed, type Result } from '../core/result';
import type { RawSettings } from '../core/settings/policy';
import { takeLock } from '../platform/locks';
import { endProcessTree, livenessOf } from '../platform/processes/processes';
import { stateHomeProblem } from '../platform/stateFolder';
import { commandAtRest, restingView } from './atRest';
import type { HostClient } from './client';
import { writeOrders } from './link/files';
import type { LinkState } from './link/messages';
import { isSessionOf, outsideLinks, pidOfLink, recordOfLink, type OutsideLink } from './link/outside';
import { MODES } from './modes';
import { hasNoHost, probeHost } from './probe';
import type { HostStart } from './protocol';
import { isOfThisMachine, policyOf, type SessionRecord } from './record';
import { missingVariables } from './revival';
import { spawnHost } from './spawnHost';
import { readRecord, readRecords, removeRecord } from './store';
import type { SessionView } from './view';

/** What the editor, the command or the login item knows that a host needs. */
export interface Surroundings extends Pick<HostStart, 'logFile' | 'verbose' | 'warnings'> {
  /** The folder of the bundles. */
  dist: string;
  environment(cwd: string): Promise<Record<string, string>>;
}

interface Opening {
  /** A terminal is about to attach, and `claude` should start at its size. */
  awaitTerminal?: boolean;
}

const PLUGIN_TIMEOUT_MS = 20_000;

/** The one place where sessions are started, brought back and ended. A problem is a sentence for the user. */
export class SessionManager {
  constructor(private readonly surroundings: Surroundings) {}

  /** `firstArgs` are all the arguments of the first `claude`. The record's program and account are filled in here. */
  start(record: SessionRecord, firstArgs: string[], opening: Opening = {}): Promise<Result<HostClient>> {
    return this.launch(record, 'new', opening, firstArgs);
  }

  /** Connects to a session, and gives it a host first if it has none. */
  async open(record: SessionRecord, opening: Opening = {}): Promise<Result<HostClient>> {
    const probe = await probeHost(record);
    if (probe.host === 'alive') return succeed(probe.client);
    if (probe.host === 'unknown' && isOfThisMachine(record)) return fail(probe.problem);
    const link = await linkOf(record);
    return link ? openByPlugin(link) : this.launch(record, 'revive', opening);
  }

  /** Gives a host to the session of an outside `claude`, whose environment the surroundings have. */
  async hostLink(state: LinkState, overrides: RawSettings): Promise<Result<HostClient>> {
    const fresh = recordOfLink(state, (await pidOfLink(state)) ?? null);
    const stored = readRecords().records.find((record) => isSessionOf(record, state));
    // If the window goes before the host is up, the transcript is left to tell of the stop.
    const working = stored?.working === true || state.turn.end?.reason === 'error';
    const record = { ...(stored ?? fresh), mode: fresh.mode, working };
    return this.launch({ ...record, overrides: { ...record.overrides, ...overrides } }, 'link', {});
  }

  /**
   * Has a session carry out a command, and says how it stands then. A command that only holds work back starts nothing,
   * so that an overdue resume cannot slip out ahead of it. A problem is a clause or a sentence.
   */
  async command(record: SessionRecord, command: Command): Promise<Result<SessionView>> {
    const atRest = await commandAtRest(record.id, command);
    if (atRest) return atRest;
    const revivesWork =
      command.type === 'resumeNow' && hasPendingWork(record.recovery, record.working) && (await hasNoHost(record));
    const client = await this.open(record);
    if (!client.ok) return client;
    const done = await client.value.command(command);
    client.value.close();
    const view = client.value.view ?? restingView({ record });
    // Work that is ready goes on as its session comes back, which is all that was asked.
    return done.ok || (revivesWork && view.state === 'working') ? succeed(view) : done;
  }

  /** Brings back a session from the last record that `end` gave. */
  restore(record: SessionRecord, opening: Opening = {}): Promise<Result<HostClient>> {
    return this.launch(record, 'restore', opening);
  }

  /** Ends a session for good, and gives its last record. A `claude` that we did not start is left running. */
  async end(listed: SessionRecord): Promise<Result<SessionRecord>> {
    // A host that is being brought back would write the record again. A full disk must not keep a session from ending.
    const release = await takeLock(listed.id).catch(() => undefined);
    try {
      return await this.endUnderLock(listed);
    } finally {
      await release?.().catch(() => {});
    }
  }

  private async endUnderLock(listed: SessionRecord): Promise<Result<SessionRecord>> {
    const stored = readRecord(listed.id);
    const record = stored?.ok ? stored.value : listed;
    const probe = await probeHost(record);
    const ended = probe.host === 'alive' ? await probe.client.end() : undefined;
    if (!ended && isOfThisMachine(record)) {
      const host = record.host?.process ?? null;
      if (probe.host !== 'dead') await endProcessTree(host);
      if (probe.host !== 'dead' && (await livenessOf(host)) === 'unknown')
        return fail(`The session does not answer, and its process (${host?.pid}) could not be ended.`);
      await endProcessTree(record.claude);
    }
    const link = await linkOf(record);
    if (link)
      writeOrders(
        link.state.link,
        { host: 'left', statusLine: null, dismissedTurn: link.state.turn.number },
        link.state.heard,
      );
    removeRecord(record);
    return succeed(ended?.record ?? record);
  }

  private async launch(
    record: SessionRecord,
    how: HostStart['how'],
    { awaitTerminal = false }: Opening,
    firstArgs: string[] = [],
  ): Promise<Result<HostClient>> {
    const { dist, logFile, verbose, warnings } = this.surroundings;
    const problem = stateHomeProblem();
    if (problem) return fail(problem);
    if (!fs.existsSync(record.cwd)) return fail(`The folder ${record.cwd} does not exist.`);
    const prepare = async (): Promise<Result<HostStart>> => {
      const env = await this.surroundings.environment(record.cwd);
      const { ownsClaude, hasResult } = MODES[record.mode];
      const program =
        fs.existsSync(record.program) || !ownsClaude
          ? succeed(record.program)
          : findClaude(policyOf(record, env).claudePath, env);
      if (!program.ok) return fail(`${program.problem} Install it, or set claudeAuto.claudePath.`, 'no-claude');
      const isOwnEnvironment = how === 'new' || how === 'link';
      // An outside conversation is given work by whoever names it, from any shell.
      const keepsAccount =
        !isOwnEnvironment &&
        (hasPendingWork(record.recovery, record.working) || (record.origin === 'outside' && !awaitTerminal));
      const missing = missingVariables(record, env);
      if (keepsAccount && missing.length > 0) {
        return fail(
          `${record.name} was not started, so that its work does not run on another account: it had ${missing.join(', ')}, which is not set here.`,
        );
      }
      const configDir = isOwnEnvironment ? (env.CLAUDE_CONFIG_DIR ?? null) : record.configDir;
      const variables = keepsAccount ? record.providerVariables : providerVariables(env);
      const prepared = { ...record, program: program.value, configDir, providerVariables: variables };
      const waits = awaitTerminal && !hasResult;
      const reporting = { logFile, verbose, warnings };
      return succeed({ record: prepared, how, firstArgs, env, awaitTerminal: waits, ...reporting });
    };
    return spawnHost(dist, prepare());
  }
}

const linkOf = async (record: SessionRecord): Promise<OutsideLink | undefined> =>
  (await outsideLinks()).find(({ state }) => isSessionOf(record, state));

/** The plugin starts the host, which so gets the environment, and with it the account, of the user's own `claude`. */
async function openByPlugin({ state }: OutsideLink): Promise<Result<HostClient>> {
  writeOrders(state.link, { host: 'wanted' }, state.heard);
  for (const deadline = performance.now() + PLUGIN_TIMEOUT_MS; performance.now() < deadline; await sleep(100)) {
    const record = readRecords().records.find((each) => each.life === 'running' && isSessionOf(each, state));
    const probe = record && (await probeHost(record));
    if (probe?.host === 'alive') return succeed(probe.client);
  }
  return fail("Claude Auto's plugin in that session does not answer. Run /reload-plugins there.");
}
