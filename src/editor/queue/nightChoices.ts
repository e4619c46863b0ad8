// The choices of a night in Queue Tasks from File…, which are remembered for the workspace.
import * as vscode from 'vscode';
import type { Workbench } from '../sessions/sessions';
import type { SplitRow } from './queueWording';

/** A value is kept while its row is unticked. */
export interface NightChoices {
  night: { picked: boolean };
  check: { picked: boolean; value?: string };
  mode: { picked: boolean; value?: string };
}

export function nightRows({ night, check, mode }: NightChoices): SplitRow[] {
  return [
    {
      label: 'Run as a night',
      description: 'on a new branch, with no dialogs; failed work is set aside',
      picked: night.picked,
      option: 'night',
    },
    {
      label: 'Check each task',
      description: check.value ?? 'with a command that you give next',
      picked: check.picked,
      option: 'check',
    },
    {
      label: 'Permission mode',
      description: mode.value ?? 'that you choose next, for a new session',
      picked: mode.picked,
      option: 'mode',
    },
  ];
}

const CHOICES = 'nightChoices';

export function lastChoices({ context, settings }: Workbench, folder: string | undefined): NightChoices {
  const last = context.workspaceState.get<NightChoices>(CHOICES);
  const setting = settings.policy(folder).check ?? undefined;
  const check = last?.check.value ? last.check : { picked: setting !== undefined, value: setting };
  return structuredClone({ night: { picked: false }, mode: { picked: false }, ...last, check });
}

/** Asks for the values that the ticked choices lack, and remembers them all. False if the user backs out. */
export async function settle(
  { context }: Workbench,
  choices: NightChoices,
  chose: (option: keyof NightChoices) => boolean,
): Promise<boolean> {
  for (const option of ['night', 'check', 'mode'] as const) {
    choices[option].picked = chose(option);
    if (option !== 'night' && chose(option) && !(choices[option].value ?? (await askFor(option, choices))))
      return false;
  }
  await context.workspaceState.update(CHOICES, choices);
  return true;
}

const MODE_ROWS = [
  { label: 'auto', description: 'a second model judges each action' },
  { label: 'acceptEdits', description: 'edits, and the commands that your rules allow' },
  { label: 'dontAsk', description: 'only what your rules allow' },
  { label: 'bypassPermissions', description: 'everything, so only in a container or a virtual machine' },
];

export async function askFor(option: 'check' | 'mode', choices: NightChoices): Promise<string | undefined> {
  const value =
    option === 'mode'
      ? (await vscode.window.showQuickPick(MODE_ROWS, { title: 'What May Claude Do Alone?', ignoreFocusOut: true }))
          ?.label
      : await vscode.window.showInputBox({
          title: 'Check Each Task',
          value: choices.check.value,
          placeHolder: 'npm test',
          prompt:
            "A task has passed if this command exits with 0. It runs code that Claude may have changed, outside Claude's permissions.",
          validateInput: (text) => (text.trim() === '' ? 'Type a command.' : undefined),
          ignoreFocusOut: true,
        });
  if (value !== undefined) choices[option].value = value.trim();
  return value;
}
