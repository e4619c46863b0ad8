import * as vscode from 'vscode';
import { nativePath } from '../platform/files';

/** With the drive letter as a native terminal has it, since Claude Code keys its trust by the text of the path. */
export const pathOf = (uri: vscode.Uri): string => nativePath(uri.fsPath);

export const folderPaths = (): string[] => (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => pathOf(uri));
