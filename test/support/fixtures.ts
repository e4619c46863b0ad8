import fs from 'node:fs';
import { ROOT } from './profile';

export const fixture = (name) => fs.readFileSync(`${ROOT}/test/fixtures/${name}`, 'utf8');
export const fixtureLines = (name) =>
  fixture(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
export const readingIn = (zone) => ({ zone, custom: () => undefined });
export const iso = (at) => (at == null ? null : new Date(at).toISOString());
