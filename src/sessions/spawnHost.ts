import { spawn, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { refreshLauncher } from '../platform/install/launcher';
import { chooseRuntime, hostRuntime, isRuntimeChosen } from '../platform/runtime/hostRuntime';
import { installRuntime } from '../platform/runtime/runtimeFolder';
import { stateHome } from '../platform/stateFolder';
import { HostClient } from './client';
import { HostStarted, type HostStart } from './protocol';
import type { Endpoint } from './record';

const START_TIMEOUT_MS = 30_000;

/** A small young generation keeps a host's memory flat under a flood of output. */
const HOST_FLAGS = ['--max-semi-space-size=2'];

/** Starts a detached host and connects to it. The host loads while `launch` is still being worked out. */
export async function spawnHost(
  dist: string,
  launch: Promise<Result<HostStart>> | Result<HostStart>,
): Promise<Result<HostClient>> {
  let host: ChildProcess;
  try {
    const runtime = installRuntime(dist);
    const { program, env } = isRuntimeChosen() ? hostRuntime() : await chooseRuntime(dist);
    host = spawn(program, [...HOST_FLAGS, path.join(runtime, 'host.js')], {
      cwd: stateHome(),
      env: { ...process.env, ...env, CLAUDE_AUTO_HOME: stateHome() },
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
  } catch (error) {
    return fail(`Claude Auto cannot use its state folder ${stateHome()}: ${messageOf(error)}`);
  }
  const reply = replyOf(host);
  keepLauncherCurrent(dist);
  try {
    const ready = await launch;
    if (!ready.ok) return ready;
    if (host.connected) host.send(ready.value);
    const endpoint = await reply;
    return endpoint.ok ? await HostClient.connect(endpoint.value) : endpoint;
  } finally {
    // A host that has been told nothing exits.
    if (host.connected) host.disconnect();
    host.unref();
  }
}

/** A command that npm has updated has no editor to do this for the login item. */
function keepLauncherCurrent(dist: string): void {
  try {
    refreshLauncher(dist);
  } catch {
    // The launcher goes on with the build that it has.
  }
}

function replyOf(host: ChildProcess): Promise<Result<Endpoint>> {
  return new Promise((resolve) => {
    const failed = (why: string): void => resolve(fail(`The session could not be started: ${why}`));
    setTimeout(() => failed('it did not answer.'), START_TIMEOUT_MS).unref();
    host.on('error', (error) => failed(error.message));
    host.once('close', (code, signal) => failed(`it exited with ${signal ?? `code ${code}`}.`));
    host.once('message', (message) => {
      const reply = HostStarted.parse(message);
      if ('endpoint' in reply) resolve(succeed(reply.endpoint));
      else failed(reply.problem);
    });
  });
}
