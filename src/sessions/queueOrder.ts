// What the editor, the command and `/queue` make of the tasks that the user hands in.
import { randomUUID } from 'node:crypto';
import { Command } from '../core/recovery/events';
import type { Policy } from '../core/settings/policy';
import { NewPrompt } from '../core/tasks/task';
import { oneLine } from '../core/text';
import { SessionRecord } from './record';
import { tasksOfFolder } from './store';

export interface QueueOrder {
  prompts: readonly Pick<NewPrompt, 'text' | 'title'>[];
  fresh?: boolean;
  at?: number;
  /** Empty for none, whatever the settings say. */
  check?: string;
}

export type Enqueue = Extract<Command, { type: 'enqueue' }>;

/** Where no check is chosen, tasks get that of the night which they join, else the setting. */
export function enqueueOf({ prompts, at, ...chosen }: QueueOrder, record: SessionRecord, policy: Policy): Enqueue {
  const ofNight = record.night && record.recovery.tasks.at(-1)?.checkCommand;
  const check = (chosen.check ?? ofNight ?? policy.check) || undefined;
  const fresh = chosen.fresh || record.night !== null;
  return {
    type: 'enqueue',
    prompts: prompts.map(({ text, title }) => ({ id: randomUUID(), text, title, fresh, check })),
    at,
  };
}

/** Said when a check is first chosen in a folder. To be asked before its tasks are queued. */
export function wordOnCheck({ prompts }: Enqueue, folder: string): string | undefined {
  const check = prompts[0]?.check;
  if (!check || tasksOfFolder(folder).some(({ checkCommand }) => checkCommand === check)) return undefined;
  return `The check, ${oneLine(check, 80)}, runs code that Claude may have changed, as you and outside Claude's permissions.`;
}
