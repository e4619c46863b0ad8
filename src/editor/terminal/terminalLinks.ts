import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Sessions } from '../sessions/sessions';
import { pathMentions, withoutOverlaps, type PathMention } from './pathMentions';

interface FileLink extends vscode.TerminalLink {
  file: vscode.Uri;
  selection?: vscode.Range;
}

/** A Pseudoterminal has no working folder, so VS Code would search the workspace for a relative path, and may guess wrong. */
export function linkRelativePaths(sessions: Sessions): vscode.Disposable {
  const provider: vscode.TerminalLinkProvider<FileLink> = {
    async provideTerminalLinks({ terminal, line }) {
      const cwd = sessions.shownIn(terminal)?.record.cwd;
      if (cwd === undefined) return [];
      const mentions = pathMentions(line);
      const exists = await Promise.all(mentions.map((mention) => isFile(path.join(cwd, mention.path))));
      return withoutOverlaps(mentions.filter((_, index) => exists[index])).map((mention) => linkTo(cwd, mention));
    },
    async handleTerminalLink({ file, selection }) {
      // Unlike showTextDocument, this opens a picture too.
      await vscode.commands.executeCommand('vscode.open', file, { selection });
    },
  };
  return vscode.window.registerTerminalLinkProvider(provider);
}

const isFile = (file: string): Promise<boolean> =>
  fs.stat(file).then(
    (stats) => stats.isFile(),
    () => false,
  );

function linkTo(cwd: string, { start, length, path: relative, line, column = 1 }: PathMention): FileLink {
  const at = line === undefined ? undefined : new vscode.Position(line - 1, column - 1);
  return {
    startIndex: start,
    length,
    tooltip: 'Open file in editor',
    file: vscode.Uri.file(path.join(cwd, relative)),
    selection: at && new vscode.Range(at, at),
  };
}
