import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { identify } from '../../../src/platform/processes/processes';
import { hostOf } from '../../../src/sessions/probe';
import { someRecord, useStateFolder } from '../../support/stateFolder';

describe('a host that does not listen, and whose process is there', () => {
  const state = useStateFolder();
  let child;
  afterEach(() => child.kill());

  async function probeOf(script) {
    child = spawn(process.execPath, ['-e', script]);
    const host = { socket: state('gone.sock'), token: '', runtime: '', process: await identify(child.pid) };
    const probe = hostOf(someRecord({ host }));
    child.stdin.end();
    return probe;
  }

  it('is dead if that process is only ending, as just after a kill', async () =>
    assert.equal(await probeOf(`process.stdin.resume().on('end', () => setTimeout(() => {}, 100))`), 'dead'));

  it('is unknown if that process goes on', async () =>
    assert.equal(await probeOf('setInterval(() => {}, 1000)'), 'unknown'));
});
