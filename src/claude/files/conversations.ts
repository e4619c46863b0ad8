import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Conversation } from '../../core/observation';
import { parseJson } from '../../core/result';
import { modifiedAt, namesIn, realPath } from '../../platform/files';
import { linesOf } from './jsonLines';

/** Claude Code cuts a longer folder name short, and adds a hash of its own. */
const LONGEST_NAME = 200;

function projectFolders(configDir: string, cwd: string): string[] {
  const projects = path.join(configDir, 'projects');
  const name = realPath(cwd).replace(/[^a-zA-Z0-9]/g, '-');
  const names =
    name.length <= LONGEST_NAME
      ? [name]
      : namesIn(projects).filter((each) => each.startsWith(name.slice(0, LONGEST_NAME)));
  return names.map((each) => path.join(projects, each));
}

const transcriptsIn = (folders: string[], id: string): string[] =>
  folders.map((folder) => path.join(folder, `${id}.jsonl`)).filter((file) => fs.existsSync(file));

/**
 * Undefined until Claude Code has saved something of the conversation. `/cd` and a worktree move the file to another
 * project's folder, and CLAUDE_CODE_PROJECT_DIR_NAME gives that folder any name.
 */
export function findTranscript(configDir: string, { id, cwd }: Conversation): string | undefined {
  const [usual] = transcriptsIn(projectFolders(configDir, cwd), id);
  if (usual) return usual;
  const projects = path.join(configDir, 'projects');
  const folders = namesIn(projects).map((name) => path.join(projects, name));

  return transcriptsIn(folders, id).sort((a, b) => modifiedAt(b) - modifiedAt(a))[0];
}

/** A transcript this large holds a message for certain. */
const SURELY_BEGUN = 256 * 1024;

/** A transcript begins with bookkeeping, and `--resume` fails on one that has no message yet. */
export function isResumable(configDir: string, conversation: Conversation): boolean {
  const file = findTranscript(configDir, conversation);
  if (!file) return false;
  return fs.statSync(file).size > SURELY_BEGUN || /"type": ?"(?:user|assistant)"/.test(fs.readFileSync(file, 'utf8'));
}

/** The conversation with the folder to resume it in, which after `/cd` or in a worktree is not where it was started. */
export function locate(configDir: string, conversation: Conversation): Conversation {
  const file = findTranscript(configDir, conversation);
  const owns = (cwd: string): boolean => projectFolders(configDir, cwd).includes(path.dirname(file ?? ''));
  if (!file || owns(conversation.cwd)) return conversation;
  const { movedTo, workedIn } = foldersNamedIn(file);
  // A conversation that is resumed from another folder works there, and its transcript stays behind.
  if (workedIn[0] === conversation.cwd) return conversation;
  // A message's folder follows the shell's `cd`, so it counts only if the transcript is kept under its name.
  return { ...conversation, cwd: movedTo ?? workedIn.find(owns) ?? conversation.cwd };
}

const Located = z.object({ cwd: z.optional(z.string()), relocatedCwd: z.optional(z.string()) });
/** Claude Code repeats its note of a move, to keep it near the end. */
const END_BYTES = 4 * 1024 * 1024;

const OfProcess = z.object({ session_id: z.string() });

const lastLinesOf = (file: string): string[] => [...linesOf(file, END_BYTES)];

/** Where the conversation was last moved to, and the folders of its last messages, the latest first. */
function foldersNamedIn(file: string): { movedTo?: string; workedIn: string[] } {
  const entries = lastLinesOf(file)
    .flatMap((line) => Located.safeParse(parseJson(line)).data ?? [])
    .reverse();
  return {
    movedTo: entries.find(({ relocatedCwd }) => relocatedCwd)?.relocatedCwd,
    workedIn: [...new Set(entries.flatMap(({ cwd }) => cwd ?? []))],
  };
}

/** The latest first. */
export function conversationsChangedSince(configDir: string, cwd: string, since: number): Conversation[] {
  return projectFolders(configDir, cwd)
    .flatMap((folder) => namesIn(folder).map((name) => path.join(folder, name)))
    .filter((file) => /^[\da-f-]{36}\.jsonl$/.test(path.basename(file)))
    .map((file) => ({ file, modified: modifiedAt(file) }))
    .filter(({ modified }) => modified >= since)
    .sort((a, b) => b.modified - a.modified)
    .map(({ file }) => ({ id: path.basename(file, '.jsonl'), cwd }));
}

export function latestConversation(configDir: string, cwd: string): Conversation | undefined {
  return conversationsChangedSince(configDir, cwd, -Infinity)[0];
}

/**
 * The conversations that `/clear` has begun after this one in the same process, oldest first. From its first prompt on,
 * a conversation's entries name the one that their process started with.
 */
export function conversationsAfter(configDir: string, earlier: Conversation, since: number): Conversation[] {
  const processOf = (conversation: Conversation): string | undefined => {
    const file = findTranscript(configDir, conversation);
    return (
      file &&
      lastLinesOf(file)
        .flatMap((line) => OfProcess.safeParse(parseJson(line)).data?.session_id ?? [])
        .at(-1)
    );
  };
  const ours = [earlier.id, processOf(earlier)];
  return conversationsChangedSince(configDir, earlier.cwd, since)
    .filter((each) => each.id !== earlier.id && ours.includes(processOf(each) ?? ''))
    .reverse();
}
