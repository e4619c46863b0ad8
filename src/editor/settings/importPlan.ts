// What importing the files of another tool would do. Each goes to its own scope, so a project's flags stay with it.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RawSettings } from '../../core/settings/policy';
import { readPeerFile } from '../../platform/peerFiles';
import { settingsInEffect } from './inEffect';

interface Change {
  scope: 'user' | 'folder';
  key: string;
  value: unknown;
}

/** `user` is the user's settings, and `here` those in effect in the folder. `detail` is shown before anything is written. */
export function planImport(
  files: readonly string[],
  home: string,
  user: RawSettings,
  here: RawSettings,
): { changes: Change[]; detail: string } {
  const isUsers = (file: string): boolean => path.relative(home, path.dirname(file)) === '';
  const ofUser = importInto(user, files.filter(isUsers), home);
  const isOverridden = ([key]: [string, unknown]): boolean => key in here && !isDeepStrictEqual(here[key], user[key]);
  const inherited = Object.fromEntries(Object.entries(ofUser.values).filter((entry) => !isOverridden(entry)));
  const ofFolder = importInto(
    { ...here, ...inherited },
    files.filter((file) => !isUsers(file)),
    home,
  );
  const kept = Object.keys(ofUser.values).filter((key) => !(key in inherited || key in ofFolder.values));
  const changesOf = (scope: Change['scope'], values: RawSettings): Change[] =>
    Object.entries(values).map(([key, value]) => ({ scope, key, value }));
  return {
    changes: [...changesOf('user', ofUser.values), ...changesOf('folder', ofFolder.values)],
    detail: [
      ...section('Your user settings, for every folder:', ofUser.lines),
      ...section("This folder's settings:", ofFolder.lines),
      ...section(
        "This workspace's own values still win here:",
        kept.map((key) => `${key} stays ${JSON.stringify(here[key])}`),
      ),
      ...section('Not imported:', [...ofUser.leftOut, ...ofFolder.leftOut]),
    ].join('\n'),
  };
}

function importInto(
  now: RawSettings,
  files: readonly string[],
  home: string,
): { values: RawSettings; lines: string[]; leftOut: string[] } {
  const all: RawSettings = {};
  const sources = new Map<string, string>();
  const leftOut: string[] = [];
  for (const file of files) {
    const source = file.startsWith(home + path.sep) ? `~${file.slice(home.length)}` : file;
    const imported = readPeerFile(file);
    leftOut.push(
      ...(imported.ok ? imported.value.leftOut.map((remark) => `${source}: ${remark}`) : [imported.problem]),
    );
    for (const [key, value] of Object.entries(imported.ok ? imported.value.settings : {})) {
      all[key] = key === 'customPatterns' ? joinPatterns(now[key], value) : value;
      sources.set(key, source);
    }
  }
  const before = new Map<string, unknown>(settingsInEffect(now).map(({ key, value }) => [key, value]));
  const values = Object.fromEntries(
    Object.entries(all).filter(([key, value]) => !isDeepStrictEqual(before.get(key), value)),
  );
  const lines = settingsInEffect({ ...now, ...values }).flatMap(({ key, value }) => {
    const isAsImported = isDeepStrictEqual(value, values[key]);
    if (!(key in values) && isDeepStrictEqual(before.get(key), value)) return [];
    const adjusted = key in values ? `adjusted from ${JSON.stringify(values[key])} in ${sources.get(key)}` : 'to match';
    return `${key}: ${JSON.stringify(before.get(key))} → ${JSON.stringify(value)} (${isAsImported ? sources.get(key) : adjusted})`;
  });
  return { values, lines, leftOut };
}

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [heading, ...lines.map((line) => `• ${line}`), ''] : [];

/** The user's own patterns stay. */
function joinPatterns(own: unknown, imported: unknown): unknown[] {
  const all: unknown[] = [own, imported].filter(Array.isArray).flat();
  return all.filter((pattern, index) => all.findIndex((other) => isDeepStrictEqual(other, pattern)) === index);
}
