import fs from 'node:fs';
import type * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { namesIn, pastReaders, replaceFile, sizeOfFile } from '../../platform/files';
import { stateHomeProblem, statePath, writablePath } from '../../platform/stateFolder';
import { block } from '../../platform/timers';
import { LinkState, Orders, type Handover } from './messages';

const REPORT = /^([\da-f]{8})\.json$/;
const NO_ORDERS: Orders = { serial: 0, host: 'left', expectAt: null, statusLine: null, answer: null, dismissedTurn: 0 };

/** The plugin cannot replace a file in one step on every system, so a file may be caught half written. */
const REREADS = 15;
const REREAD_AFTER_MS = 1;

/** Room that is taken while a link has a host, so that a prompt can be handed over when the disk has filled up. */
const SPARE_BYTES = 128 * 1024;
const sparePath = (link: string): string => statePath('links', `${link}.spare`);

/** Room for the orders and handovers of two links whose hosts start when the disk is full already. */
const COMMON_SPARES = ['common-1', 'common-2', 'common-3', 'common-4'];

const FOR_REPORTS = 'reports';
const REPORT_BYTES = 8 * 1024;

function keepSpare(name: string): void {
  if (sizeOfFile(sparePath(name)) < SPARE_BYTES)
    replaceFile(sparePath(name), ' '.repeat(SPARE_BYTES), { fsync: false });
}

/** A plugin empties its report before it writes the next, and on a full disk another writer can take that room meanwhile. */
export function makeRoomForReport(): void {
  const spare = sparePath(FOR_REPORTS);
  fs.truncate(spare, Math.max(0, sizeOfFile(spare) - REPORT_BYTES), () => {});
}

export const keepCommonSpares = (): void => [...COMMON_SPARES, FOR_REPORTS].forEach(keepSpare);

function read<T>(name: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    for (let tries = 0; ; tries++) {
      const data = parseJson(fs.readFileSync(statePath('links', name), 'utf8'));
      if (data !== undefined || tries === REREADS) return schema.safeParse(data).data;
      block(REREAD_AFTER_MS);
    }
  } catch {
    return undefined;
  }
}

/** Whatever is wrong with the folder, the link is merely not there. */
function fileNames(): string[] {
  try {
    return stateHomeProblem() ? [] : namesIn(statePath('links'));
  } catch {
    return [];
  }
}

export function linkIds(): string[] {
  return fileNames().flatMap((name) => REPORT.exec(name)?.[1] ?? []);
}

export const readLink = (link: string): LinkState | undefined => read(`${link}.json`, LinkState);
export const hasReport = (link: string): boolean => fs.existsSync(statePath('links', `${link}.json`));
export const readLinks = (): LinkState[] => linkIds().flatMap((link) => readLink(link) ?? []);
export const readOrders = (link: string): Orders => read(`${link}.orders.json`, Orders) ?? NO_ORDERS;

/** Returns the new orders' serial, which is past the last that the plugin has `heard`. */
export function writeOrders(link: string, changes: Partial<Orders>, heard = 0): number {
  const before = readOrders(link);
  const orders = { ...before, ...changes, serial: Math.max(before.serial, heard) + 1 };
  const file = writablePath('links', `${link}.orders.json`);
  try {
    replaceFile(file, JSON.stringify(orders), { fsync: false });
    if (orders.host === 'left') fs.rmSync(sparePath(link), { force: true });
    if (orders.host === 'present') keepSpare(link);
  } catch {
    overwrite(file, JSON.stringify(orders));
  }
  return orders.serial;
}

export function offerHandover(link: string, handover: Handover): void {
  const file = writablePath('links', `${link}.handover.json`);
  try {
    replaceFile(file, JSON.stringify(handover), { fsync: false });
  } catch {
    overwrite(sparePath(link), JSON.stringify(handover));
    // A second name, so that the room is still ours when the plugin has removed the handover.
    fs.linkSync(sparePath(link), file);
  }
}

/** Writes JSON into room that has been taken before, which works on a full disk too. */
function overwrite(file: string, json: string): void {
  const room = [file, ...COMMON_SPARES.map(sparePath)].find((each) => fs.existsSync(each));
  if (room && room !== file) fs.renameSync(room, file);
  const padding = ' '.repeat(Math.max(0, sizeOfFile(file) - Buffer.byteLength(json)));
  fs.writeFileSync(file, json + padding, { flag: 'r+' });
}

/** False if there is none to withdraw, as when the plugin has taken it. */
export function withdrawHandover(link: string): boolean {
  try {
    pastReaders(() => fs.unlinkSync(statePath('links', `${link}.handover.json`)));
    return true;
  } catch {
    return false;
  }
}

/** The plugin has taken a handover, and not yet written its receipt. */
export const isTakingHandover = (link: string): boolean => fs.existsSync(statePath('links', `${link}.taken.json`));

/** Calls back with the link that has reported, until the result is called. Whoever uses it must also look by a timer. */
export function watchLinks(onReport: (link: string) => void): () => void {
  // One write raises several events.
  const reporters = new Set<string>();
  const flush = (): void => reporters.forEach((link) => reporters.delete(link) && onReport(link));
  try {
    const watcher = fs.watch(writablePath('links'), (_, name) => {
      const link = REPORT.exec(name ?? '')?.[1];
      if (link && reporters.size === 0) setImmediate(flush);
      if (link) reporters.add(link);
    });
    watcher.on('error', () => {}).unref();
    return () => {
      watcher.close();
      reporters.clear();
    };
  } catch {
    return () => {};
  }
}

export function removeLink(link: string): void {
  for (const name of fileNames().filter((each) => each.startsWith(`${link}.`)))
    fs.rmSync(statePath('links', name), { force: true });
}

/** A plugin reports once more as its `claude` ends, with the draft. So this is for when that process is gone. */
export function removeLinksOf(session: string): void {
  for (const state of readLinks()) if (state.session === session) removeLink(state.link);
}
