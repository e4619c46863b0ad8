import fs from 'node:fs';
import { until } from './wait';

/** The processes that carry a test's mark in their environment, detached ones included. */
export function processesOf(owner) {
  return fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid)
    .flatMap((pid) => {
      try {
        const read = (file) => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
        return read('environ').includes(`TEST_OWNER=${owner}`)
          ? [{ pid: Number(pid), command: read('cmdline').join(' ') }]
          : [];
      } catch {
        return [];
      }
    });
}

export function signal(pid, name = 'SIGKILL') {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export const killAllOf = (owner) => until(() => processesOf(owner).map(({ pid }) => signal(pid)).length === 0);

export const memoryOf = (pid) =>
  Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
