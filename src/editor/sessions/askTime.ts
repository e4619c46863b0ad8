import * as vscode from 'vscode';
import { readResumeTime } from '../../core/time/resumeTime';
import { formatTime } from '../../core/wording/notices';
import { locale } from '../ui';

const EXAMPLES = 'such as 15:30, 7.30pm, tonight 11pm, 9am monday or 2h30';

/** Asks for a time to come. `promise` words what will happen then, given "now" or "at 3:00 PM". */
export async function askTime(
  title: string,
  promise: (when: string, at: number) => string,
): Promise<number | undefined> {
  const read = (text: string): number | undefined => readResumeTime(text, Date.now(), 'system');
  const text = await vscode.window.showInputBox({
    title,
    placeHolder: `A time or a duration, ${EXAMPLES}`,
    ignoreFocusOut: true,
    validateInput: (value) => {
      const at = read(value);
      if (at === undefined) return `Give a time within the next 30 days, ${EXAMPLES}.`;
      const when = at <= Date.now() ? 'now' : `at ${formatTime(at, Date.now(), locale())}`;
      return { message: promise(when, at), severity: vscode.InputBoxValidationSeverity.Info };
    },
  });
  return text ? read(text) : undefined;
}
