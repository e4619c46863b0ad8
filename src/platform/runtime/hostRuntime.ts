import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { messageOf, parseJson } from '../../core/result';
import { homeOf } from '../environment';
import { modifiedAt, readText, replaceFile, sizeOfFile } from '../files';
import { findPrograms, foldersOnPath } from '../processes/programs';
import { statePath, writablePath } from '../stateFolder';
import { copyElectron, markProgram } from './editorCopy';
import { makeFolderOnce } from './runtimeFolder';

/** What runs our bundles: the host, the command, the demo, and whatever the plugin starts. */
export interface HostRuntime {
  program: string;
  /** Variables to add to the program's environment. */
  env: Record<string, string>;
  why: string;
  /** What will not work on it, as a sentence for the user. */
  limit?: string;
}

/** The program that this process runs on. */
export interface OwnRuntime {
  program: string;
  electron: string | undefined;
  /** Where a Node may be. */
  folders(): string[];
}

const OLDEST_NODE = 20;
const PROBE_TIMEOUT_MS = 10_000;
const AS_NODE = { ELECTRON_RUN_AS_NODE: '1' };
const CURE = `Install Node ${OLDEST_NODE} or later, and run "Claude Auto: Check Setup".`;

const ownRuntime = (): OwnRuntime => ({
  program: process.execPath,
  electron: process.versions.electron,
  folders: () => [
    ...foldersOnPath(process.env),
    path.join(homeOf(process.env), '.volta', 'bin'),
    ...(process.platform === 'win32' ? [] : ['/opt/homebrew/bin', '/usr/local/bin']),
  ],
});

/**
 * A desktop editor's own program will not do: its updater ends it on Windows, it has no console there, and an AppImage
 * vanishes when the editor quits. The first choice for each version of the editor takes seconds, so it is stored.
 */
export function hostRuntime(own: OwnRuntime = ownRuntime()): HostRuntime {
  if (!own.electron)
    return { program: own.program, env: {}, why: `it is the Node ${process.versions.node} that runs Claude Auto` };
  const stored = storedRuntime(own);
  if (stored) return stored;
  const chosen = nodeOfMachine(own) ?? copyOfEditor(own);
  writablePath('system');
  replaceFile(choiceFile(own), JSON.stringify({ runtime: chosen, version: modifiedAt(chosen.program) }));
  return chosen;
}

/** Whether `hostRuntime` will answer at once. */
export const isRuntimeChosen = (own: OwnRuntime = ownRuntime()): boolean =>
  !own.electron || storedRuntime(own) !== undefined;

/** Has `hostRuntime` look again, as after Node has been installed. */
export function forgetRuntime(own: OwnRuntime = ownRuntime()): void {
  fs.rmSync(choiceFile(own), { force: true });
}

/** The path is no part of this, since an AppImage has a new one at each start, and the copy must find the same choice. */
const editorName = ({ electron, program }: OwnRuntime): string =>
  `electron-${electron}-${process.arch}-${sizeOfFile(program)}`;

const choiceFile = (own: OwnRuntime): string => statePath('system', `${editorName(own)}.json`);

function storedRuntime(own: OwnRuntime): HostRuntime | undefined {
  const stored = parseJson(readText(choiceFile(own)) ?? '') as { runtime?: HostRuntime; version?: number } | undefined;
  return stored?.runtime && modifiedAt(stored.runtime.program) === stored.version ? stored.runtime : undefined;
}

/** What a program says of itself when run as Node, which also sees through a version manager's shim. */
function probe(program: string): { path: string; version: string; arch: string } | undefined {
  const question = `JSON.stringify({ path: process.execPath, version: process.versions.bun ? '' : process.versions.node, arch: process.arch })`;
  const { status, stdout } = spawnSync(program, ['-p', question], {
    cwd: writablePath('system'),
    env: { ...process.env, ...AS_NODE, NODE_OPTIONS: '' },
    encoding: 'utf8',
    timeout: PROBE_TIMEOUT_MS,
    windowsHide: true,
  });
  return status === 0 ? (parseJson(stdout) as ReturnType<typeof probe>) : undefined;
}

function nodeOfMachine(own: OwnRuntime): HostRuntime | undefined {
  for (const program of findPrograms('node', own.folders())) {
    const node = probe(program);
    if (!node || !(Number.parseInt(node.version) >= OLDEST_NODE) || node.arch !== process.arch) continue;
    return { program: node.path, env: {}, why: `it is this machine's Node ${node.version}, which outlasts the editor` };
  }
  return undefined;
}

function copyOfEditor(own: OwnRuntime): HostRuntime {
  const noNode = `no Node ${OLDEST_NODE} or later was found`;
  try {
    const folder = makeFolderOnce(writablePath('runtime', editorName(own)), (staging) => {
      const name = copyElectron(own.program, staging);
      const copy = path.join(staging, name);
      if (process.platform === 'win32') markProgram(copy, 'console');
      if (!probe(copy)) throw new Error('the system does not let it run');
      fs.writeFileSync(path.join(staging, 'program'), name);
    });
    const program = path.join(folder, fs.readFileSync(path.join(folder, 'program'), 'utf8'));
    return {
      program,
      env: AS_NODE,
      why: `${noNode}, so it is a copy of the editor's runtime, which outlasts the editor`,
    };
  } catch (error) {
    const lost =
      process.platform === 'win32'
        ? 'An update of the editor will stop your sessions, and the demo and an interactive claude-auto will not start.'
        : 'Sessions may stop when the editor quits or is updated.';
    return {
      program: own.program,
      env: AS_NODE,
      why: `${noNode}, and a copy of the editor's runtime failed (${messageOf(error)})`,
      limit: `Claude Auto has to run on the editor's own program. ${lost} ${CURE}`,
    };
  }
}

let choosing: Promise<unknown> | undefined;

/** As `hostRuntime`, but a first choice, which may copy the editor's runtime, is made in another process. */
export async function chooseRuntime(dist: string): Promise<HostRuntime> {
  if (!isRuntimeChosen()) {
    const options = { env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' }, windowsHide: true };
    // If that process fails, the same failure is met and reported below.
    choosing ??= promisify(execFile)(process.execPath, [path.join(dist, 'prepare.js')], options).catch(() => {});
    await choosing;
    choosing = undefined;
  }
  return hostRuntime();
}
