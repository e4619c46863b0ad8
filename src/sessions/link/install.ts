import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { configDirOf } from '../../claude/environment';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import type { Environment } from '../../platform/environment';
import { namesIn, readJson, replaceFile } from '../../platform/files';
import { hostRuntime } from '../../platform/runtime/hostRuntime';
import { installRuntime } from '../../platform/runtime/runtimeFolder';
import { hostCommandPath, stateHome, statePath, writablePath } from '../../platform/stateFolder';
import { keepCommonSpares } from './files';
import type { HostCommand } from './messages';

/** Marks a folder as our installed copy, and tells the plugin where our state folder is. */
const MARK = 'claude-auto.json';
const FILES = ['.claude-plugin/plugin.json', 'hooks/hooks.json', 'hooks/register.js'];

/** Claude Code loads a plugin from here with no flag or setting. */
export const pluginFolder = (env: Environment): string => path.resolve(configDirOf(env), 'skills', 'claude-auto');

const mark = (): string => JSON.stringify({ links: path.resolve(statePath('links')) });
const isOurs = (folder: string): boolean => fs.existsSync(path.join(folder, MARK));
export const isPluginInstalled = (env: Environment): boolean => isOurs(pluginFolder(env));

/** Each account has a configuration folder of its own, so we note where we have installed. */
function installedFolders(): string[] {
  return (readJson(statePath('links', 'installed.json'), z.array(z.string())) ?? []).filter(isOurs);
}

function writeIfChanged(file: string, text: string): void {
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8') === text) return;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  replaceFile(file, text);
}

/** `folder` holds the bundles. */
export function hostCommand(folder: string): HostCommand {
  const { program, env } = hostRuntime();
  return { argv: [program, path.join(folder, 'outside.js')], env: { ...env, CLAUDE_AUTO_HOME: stateHome() } };
}

function write(dist: string, folders: readonly string[]): void {
  const command = hostCommand(installRuntime(dist));
  writablePath('links');
  writeIfChanged(hostCommandPath(), JSON.stringify(command));
  for (const folder of folders) {
    writeIfChanged(path.join(folder, MARK), mark());
    for (const file of FILES)
      writeIfChanged(path.join(folder, file), fs.readFileSync(path.join(dist, 'plugin', file), 'utf8'));
  }
  writeIfChanged(
    statePath('links', 'installed.json'),
    JSON.stringify([...new Set([...installedFolders(), ...folders])]),
  );
  keepCommonSpares();
}

/** Gives the folder that was written. */
export function installPlugin(dist: string, env: Environment): Result<string> {
  const folder = pluginFolder(env);
  try {
    if (namesIn(folder).length > 0 && !isOurs(folder))
      return fail(`${folder} is there already, and is not Claude Auto's.`);
    write(dist, [folder]);
    return succeed(folder);
  } catch (error) {
    return fail(`The plugin could not be installed in ${folder}: ${messageOf(error)}`);
  }
}

/** Brings the installed copies up to this build. It installs nothing new, and never throws. */
export function refreshPlugin(dist: string): void {
  try {
    // If the state folder has been deleted, the usual place is all that is known.
    const usual = pluginFolder(process.env);
    const isUsualOurs = isOurs(usual) && fs.readFileSync(path.join(usual, MARK), 'utf8') === mark();
    const folders = [...installedFolders(), ...(isUsualOurs ? [usual] : [])];
    if (folders.length > 0) write(dist, folders);
  } catch {
    // The copy that is there goes on working, and the next start tries again.
  }
}

function remove(folder: string): void {
  fs.rmSync(folder, { recursive: true, force: true });
  // A `claude` that is running still has the plugin loaded, and must start no more hosts.
  if (installedFolders().length === 0) fs.rmSync(hostCommandPath(), { force: true });
}

/** False if it was not installed. */
export function uninstallPlugin(env: Environment): Result<boolean> {
  if (!isPluginInstalled(env)) return succeed(false);
  try {
    remove(pluginFolder(env));
    return succeed(true);
  } catch (error) {
    return fail(`${pluginFolder(env)} could not be removed: ${messageOf(error)}`);
  }
}

export function uninstallPluginEverywhere(): void {
  for (const folder of [...installedFolders(), pluginFolder(process.env)].filter(isOurs)) remove(folder);
}

/** The runtime folder from which installed plugins start hosts. */
export function runtimeOfPlugin(): string | undefined {
  const script = readJson(hostCommandPath(), z.object({ argv: z.array(z.string()) }))?.argv[1];
  return script && path.dirname(script);
}
