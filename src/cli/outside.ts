// Run by the plugin, with the environment of its `claude`. It gives that session a host, or carries out `/queue`.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { environmentForClaude } from '../claude/environment';
import { takeoverEnvironment } from '../claude/takeover';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { queueOf } from '../core/tasks/task';
import { counted, withStop } from '../core/text';
import type { Listed } from '../sessions/atRest';
import { HostClient } from '../sessions/client';
import { readLink } from '../sessions/link/files';
import { LinkState } from '../sessions/link/messages';
import { isSessionOf, recordOfLink } from '../sessions/link/outside';
import { currentView, listSessions } from '../sessions/listing';
import { SessionManager } from '../sessions/manager';
import { probeHost } from '../sessions/probe';
import { enqueueOf, type Enqueue } from '../sessions/queueOrder';
import { policyOf } from '../sessions/record';
import { SessionView } from '../sessions/view';
import { readVariables } from './options';
import { promptOfText } from './session/prompts';
import { whyQueueWaits } from './session/queueAdvice';

const LEAVING_MS = 1000;

const env = takeoverEnvironment(environmentForClaude(process.env));
const { overrides, problems } = readVariables(env);
const manager = new SessionManager({
  dist: __dirname,
  environment: () => Promise.resolve(env),
  warnings: problems,
});

async function sessionOf(state: LinkState): Promise<Listed | undefined> {
  const { sessions } = await listSessions();
  return sessions.find(({ record }) => (state.session ? record.id === state.session : isSessionOf(record, state)));
}

async function connect(state: LinkState): Promise<Result<HostClient>> {
  const session = await sessionOf(state);
  const probe = session && (await probeHost(session.record));
  if (probe?.host === 'alive') return succeed(probe.client);
  return state.session ? fail('the session does not answer') : manager.hostLink(state, overrides);
}

function whyItWaits(view: SessionView): string[] {
  const why = queueOf(view).length > 0 && view.why !== 'dialog' ? whyQueueWaits(view) : undefined;
  return why ? [why] : [];
}

async function list(state: LinkState): Promise<Result<string[]>> {
  const session = await sessionOf(state);
  const view = session && (await currentView(session));
  const queue = view ? queueOf(view) : [];
  if (!view || queue.length === 0) return succeed(['The queue is empty. "/queue TEXT" adds a task.']);
  const lines = queue.map(({ title }, index) => `${index + 1}. ${title}`);
  // Claude Code shows this as Markdown, where a line right under a list belongs to its last item.
  const why = whyItWaits(view).flatMap((line) => ['', line]);
  return succeed([`${counted(queue.length, 'task')} in the queue:`, ...lines, ...why]);
}

async function enqueue(state: LinkState, command: Enqueue): Promise<Result<SessionView | undefined>> {
  const client = await connect(state);
  if (!client.ok) return client;
  const done = await client.value.command(command);
  return done.ok ? succeed(client.value.view) : done;
}

/** The answer does not quote the task, since Claude may read it. */
async function add(state: LinkState, task: string): Promise<Result<string[]>> {
  const checked = promptOfText(task);
  if (!checked.ok) return checked;
  const { record } = (await sessionOf(state)) ?? { record: recordOfLink(state, null) };
  const policy = policyOf({ ...record, overrides: { ...record.overrides, ...overrides } }, env);
  const command = enqueueOf({ prompts: checked.value }, record, policy);
  let queued = await enqueue(state, command);
  // A host with nothing to do may have been leaving just then.
  if (!queued.ok) queued = await sleep(LEAVING_MS).then(() => enqueue(state, command));
  if (!queued.ok) return fail(`Nothing was queued: ${withStop(queued.problem)}`);
  const view = queued.value;
  const ahead = view ? queueOf(view).filter(({ id }) => id !== command.prompts[0]?.id).length : 0;
  const place = ahead > 0 ? `, behind ${counted(ahead, 'task')}` : '';
  return succeed([`Queued${place}.`, ...(view ? whyItWaits(view) : [])]);
}

async function main([link = '', verb]: string[]): Promise<Result<string[]>> {
  const state = readLink(link);
  if (!state) return fail('Claude Auto cannot read its state folder.');
  if (verb === 'queue') {
    const task = await text(process.stdin);
    return task.trim() === '' ? list(state) : add(state, task);
  }
  const client = await manager.hostLink(state, overrides);
  return client.ok ? succeed([]) : client;
}

void main(process.argv.slice(2))
  .catch((error: unknown) => fail(messageOf(error)))
  .then((done) =>
    process.stdout.write(done.ok ? done.value.join('\n') : done.problem, () => process.exit(done.ok ? 0 : 1)),
  );
