import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { isHeldByReader } from './files';
import { writablePath } from './stateFolder';

/** A second, and some room for one host typing faster than another. */
const GAP_MS = 1300;
const RETRY_MS = 100;
const MOST_TRIES = 900;
const TRIES_PAST_READERS = 10;

/** On Windows a lock that is just being released is refused as a read-only disk is, but only for a moment. */
export const mostTriesAfter = (error: unknown, platform: string = process.platform): number =>
  (error as NodeJS.ErrnoException).code === 'ELOCKED'
    ? MOST_TRIES
    : isHeldByReader(error, platform)
      ? TRIES_PAST_READERS
      : 1;

/**
 * Takes a lock that all of this user's hosts share, and returns its release. A lock whose holder has died lapses
 * within seconds.
 */
export async function takeLock(name: string): Promise<() => Promise<void>> {
  for (let tries = 1; ; tries++) {
    try {
      // Sleep makes any lock look abandoned, and by then it has done its work.
      return await lock(writablePath('locks', name), { realpath: false, stale: 4000, onCompromised: () => {} });
    } catch (error) {
      // The library's own retries would also wait out a full or read-only disk.
      if (tries >= mostTriesAfter(error)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** Lets one session resume at a time, so that those with the same reset do not all fire in the same second. */
export async function withStagger<T>(resume: () => Promise<T>): Promise<T> {
  // Resuming matters more than the spacing.
  const release = await takeLock('resume').catch(() => undefined);
  try {
    return await resume();
  } finally {
    setTimeout(() => void release?.().catch(() => {}), GAP_MS).unref();
  }
}

/** Does `work` under a lock. */
export async function withLock<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  const release = await takeLock(name);
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
