import path from 'node:path';
import { findFlag } from './args';

/** The first version of Claude Code that has every event which the plugin listens to. A test runs it. */
export const FIRST_WITH_PLUGIN = '2.1.333';

/** Whether what `claude --version` printed is of a version before `first`. */
export function isBefore(version: string, first: string): boolean {
  const number = /^\d+\.\d+\.\d+/.exec(version)?.[0];
  return number !== undefined && number.localeCompare(first, 'en', { numeric: true }) < 0;
}

export const isTooOldForPlugin = (version: string): boolean => isBefore(version, FIRST_WITH_PLUGIN);

/** Why a `claude` with these arguments will not load a plugin. */
export function barOnPlugins(args: readonly string[]): string | undefined {
  const flag = findFlag(args, '--bare', '--safe-mode')?.flag;
  return flag && `${flag} turns plugins off`;
}

/** Has `claude` load one more plugin. We use a variable and no flag, since an old `claude` just ignores a variable. */
export function withPlugin(env: Record<string, string>, folder: string): Record<string, string> {
  // A session that was started from inside another of ours inherits that one's copy.
  const isOurs = (each: string): boolean => path.dirname(path.dirname(each)) === path.dirname(path.dirname(folder));
  const others = (env.CLAUDE_CODE_PLUGIN_DIRS ?? '').split(path.delimiter).filter((each) => each && !isOurs(each));
  return { ...env, CLAUDE_CODE_PLUGIN_DIRS: [...others, folder].join(path.delimiter) };
}

/** After the user has interrupted a turn, Claude Code turns down all that a plugin sends until they send something. */
export const isRefusalAfterInterrupt = (detail: string): boolean => detail.includes('nobody has sent input since');

export const SHUT_OUT =
  'since you interrupted it, it takes nothing from a plugin. Send it any prompt or command yourself, such as /context';
