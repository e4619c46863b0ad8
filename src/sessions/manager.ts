import fs from 'node:fs';
import { accountOf, environmentOn, variablesAmiss } from '../claude/account';
import { findClaude } from '../claude/findClaude';
import { Launch } from '../claude/launch';
import type { Command } from '../core/recovery/events';
import { fail, succeed, type Result } from '../core/result';
import type { RawSettings } from '../core/settings/policy';
import { takeLock } from '../platform/locks';
import { endProcessTree, livenessOf } from '../platform/processes/processes';
import { stateHomeProblem } from '../platform/stateFolder';
import { waitFor } from '../platform/timers';
import { commandAtRest, refusalAtRest, restingView, type Listed } from './atRest';
import type { HostClient } from './client';
import { discard } from './ending';
import { writeOrders } from './link/files';
import type { LinkState } from './link/messages';
import { isSessionOf, outsideLinks, pidOfLink, recordOfLink, type OutsideLink } from './link/outside';
import { currentView } from './listing';
import { MODES } from './modes';
import { hostOf, probeHost } from './probe';
import type { HostStart } from './protocol';
import { hasWork, isOfThisMachine, policyOf, type SessionRecord } from './record';
import { spawnHost } from './spawnHost';
import { latestRecord, readRecords, storedRecord } from './store';
import type { SessionView } from './view';

/** What the editor, the command or the login item knows that a host needs. */
export interface Surroundings extends Pick<HostStart, 'logFile' | 'verbose' | 'warnings'> {
  /** The folder of the bundles. */
  dist: string;
  environment(cwd: string): Promise<Record<string, string>>;
}

interface HostOptions {
  /** A terminal is about to attach, and `claude` should start at its size. */
  awaitTerminal?: boolean;
}

const PLUGIN_PATIENCE_MS = [5000, 15_000];
const RETIRE_TIMEOUT_MS = 10_000;

/** The one place where sessions are started, brought back and ended. A problem is a sentence for the user. */
export class SessionManager {
  constructor(private readonly surroundings: Surroundings) {}

  /** `firstArgs` are all the arguments of the first `claude`. The record's program and account are filled in here. */
  start(record: SessionRecord, firstArgs: string[], options: HostOptions = {}): Promise<Result<HostClient>> {
    return this.launch(record, 'new', options, firstArgs);
  }

  /** Connects to a session, and gives it a host first if it has none that speaks our protocol. */
  async open(record: SessionRecord, options: HostOptions = {}): Promise<Result<HostClient>> {
    const probe = await probeHost(record);
    if (probe.host === 'alive') return succeed(probe.client);
    if (probe.host === 'unknown' && isOfThisMachine(record)) return fail(probe.problem);
    const link = await linkOf(record);
    if (!link) return this.launch(record, probe.host === 'foreign' ? 'replace' : 'revive', options);
    const retired = probe.host === 'foreign' ? await retireHost(record) : undefined;
    return retired?.ok === false ? retired : openByPlugin(link);
  }

  /** Gives a host to the session of an outside `claude`, whose environment the surroundings have. */
  async hostLink(state: LinkState, overrides: RawSettings): Promise<Result<HostClient>> {
    const fresh = recordOfLink(state, (await pidOfLink(state)) ?? null);
    const stored = readRecords().records.find((record) => isSessionOf(record, state));
    // If the window goes before the host is up, the transcript is left to tell of the stop.
    const working = stored?.working === true || state.turn.end?.reason === 'error';
    const record = { ...(stored ?? fresh), mode: fresh.mode, working };
    const retired = stored && (await hostOf(stored)) === 'foreign' ? await retireHost(stored) : undefined;
    if (retired?.ok === false) return retired;
    return this.launch({ ...record, overrides: { ...record.overrides, ...overrides } }, 'link', {});
  }

  /**
   * Has a session carry out a command, and says how it stands then. A command that only holds work back starts nothing,
   * so that an overdue resume cannot slip out ahead of it. `before` is its view, where the caller has just got that.
   * A problem is a clause or a sentence.
   */
  async command(session: Listed, command: Command, before?: SessionView): Promise<Result<SessionView>> {
    const { record } = session;
    const { state, reason, hasHost } = before ?? (await currentView(session));
    // No `claude` is started only to refuse a command, or beside one that may be running.
    const refusal = state === 'unreachable' ? reason : !hasHost && refusalAtRest(session, command);
    if (refusal) return fail(refusal);
    const atRest = await commandAtRest(record.id, command);
    if (atRest) return atRest;
    const client = await this.open(record);
    if (!client.ok) return client;
    const done = await client.value.command(command);
    client.value.close();
    const view = client.value.view ?? restingView({ record });
    // Work that is ready goes on as its session comes back, which is all that was asked.
    const hasGoneOn = command.type === 'resumeNow' && !hasHost && hasWork(record) && view.state === 'working';
    return done.ok || hasGoneOn ? succeed(view) : done;
  }

  /** Ends a session for good, and gives its last record. A `claude` that we did not start is left running. */
  async end(listed: SessionRecord): Promise<Result<SessionRecord>> {
    // A host that is being brought back would write the record again. A full disk must not keep a session from ending.
    const release = await takeLock(listed.id).catch(() => undefined);
    try {
      return await this.endUnderLock(latestRecord(listed));
    } finally {
      await release?.().catch(() => {});
    }
  }

  private async endUnderLock(record: SessionRecord): Promise<Result<SessionRecord>> {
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
    await discard(record);
    return succeed(record);
  }

  private async launch(
    record: SessionRecord,
    how: HostStart['how'],
    { awaitTerminal = false }: HostOptions,
    firstArgs: string[] = [],
  ): Promise<Result<HostClient>> {
    const { dist, logFile, verbose, warnings } = this.surroundings;
    const problem = stateHomeProblem();
    if (problem) return fail(problem);
    if (!fs.existsSync(record.cwd)) return fail(`The folder ${record.cwd} does not exist.`);
    const prepare = async (): Promise<Result<HostStart>> => {
      const env = await this.surroundings.environment(record.cwd);
      const launch = launchIn(env, record, how, awaitTerminal);
      if (!launch.ok) return launch;
      // Only now is it certain that a new host can take the old one's place.
      const retired = how === 'replace' ? await retireHost(record) : undefined;
      if (retired?.ok === false) return retired;
      const waits = awaitTerminal && !MODES[record.mode].hasResult;
      const reporting = { logFile, verbose, warnings };
      return succeed({
        record: { ...record, launch: launch.value },
        how,
        firstArgs,
        env,
        awaitTerminal: waits,
        ...reporting,
      });
    };
    return spawnHost(dist, prepare());
  }
}

/** The session's launch for a host that has `env`. Work that is pending keeps its account and its folder. */
function launchIn(
  env: Record<string, string>,
  record: SessionRecord,
  how: HostStart['how'],
  awaitTerminal: boolean,
): Result<Launch> {
  const { launch, name, mode, origin, night } = record;
  const program =
    fs.existsSync(launch.program) || !MODES[mode].ownsClaude
      ? succeed(launch.program)
      : findClaude(policyOf(record, env).claudePath, env);
  if (!program.ok) return fail(`${program.problem} Install it, or set claudeAuto.claudePath.`, 'no-claude');
  if (how === 'new' || how === 'link') return succeed({ ...launch, program: program.value, account: accountOf(env) });

  const isPending = hasWork(record);
  // An outside conversation is given work by whoever names it, from any shell.
  const keepsAccount = isPending || (origin === 'outside' && !awaitTerminal);
  const amiss = keepsAccount ? variablesAmiss(launch.account, env) : [];
  if (amiss.length > 0)
    return fail(
      `${name} was not started, so that its work does not run on another account: it had ${amiss.join(', ')}, which is not set here, or has another value.`,
    );
  const account = accountOf(environmentOn(keepsAccount ? launch.account : { ...launch.account, variables: null }, env));
  const folder = isPending || night || fs.existsSync(launch.folder ?? '') ? launch.folder : null;
  return succeed({ ...launch, program: program.value, account, folder });
}

/** Has a host of another protocol leave, between two turns. Every version stores its session as it is on this signal. */
async function retireHost(listed: SessionRecord): Promise<Result<void>> {
  const host = listed.host?.process ?? null;
  const isBetweenTurns = (): boolean => {
    const stored = storedRecord(listed.id);
    return !stored?.working || !MODES[stored.mode].ownsClaude;
  };
  const older = `${listed.name} runs under another version of Claude Auto`;
  if (!(await waitFor(isBetweenTurns, RETIRE_TIMEOUT_MS)))
    return fail(`${older}, and goes on. This one can take its place once Claude has finished its turn.`);
  if (host && (await livenessOf(host)) === 'alive') process.kill(host.pid, 'SIGTERM');
  const hasLeft = await waitFor(async () => (await livenessOf(host)) === 'dead', RETIRE_TIMEOUT_MS);
  return hasLeft ? succeed(undefined) : fail(`${older}, whose process (${host?.pid}) could not be ended.`);
}

const linkOf = async (record: SessionRecord): Promise<OutsideLink | undefined> =>
  (await outsideLinks()).find(({ state }) => isSessionOf(record, state));

/** The plugin starts the host, which so gets the environment, and with it the account, of the user's own `claude`. */
async function openByPlugin({ state }: OutsideLink): Promise<Result<HostClient>> {
  const connect = async (): Promise<HostClient | false> => {
    const record = readRecords().records.find((each) => each.life === 'running' && isSessionOf(each, state));
    const probe = record && (await probeHost(record));
    return probe?.host === 'alive' && probe.client;
  };
  // A plugin that is still starting the host before does not hear the first time.
  for (const patience of PLUGIN_PATIENCE_MS) {
    writeOrders(state.link, { host: 'wanted' }, state.heard);
    const client = await waitFor(connect, patience, 100);
    if (client) return succeed(client);
  }
  return fail("Claude Auto's plugin in that session does not answer. Run /reload-plugins there.");
}
