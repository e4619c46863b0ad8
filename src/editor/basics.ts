import type * as vscode from 'vscode';
import type { WrittenSettings } from './settings/writtenSettings';

/** What exists from activation on, before the bulk of the extension is loaded. */
export interface Basics {
  context: vscode.ExtensionContext;
  dist: string;
  log: vscode.LogOutputChannel;
  written: WrittenSettings;
}

/** The Sessions view, which is registered before the code that fills it is loaded. */
export interface TreeSlot {
  view: vscode.TreeView<unknown>;
  changed: vscode.EventEmitter<unknown[] | undefined>;
}

/** True only the first time that it is asked about `key`, in any window. */
export function isFirstTime({ globalState }: vscode.ExtensionContext, key: string): boolean {
  const first = !globalState.get(key, false);
  if (first) void globalState.update(key, true);
  return first;
}
