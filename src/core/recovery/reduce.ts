import { act, onSent, onUnsent, onWaitStopped } from './act';
import { obey } from './commands';
import { follow } from './follow';
import { onRevived } from './revive';
import type { Context, Effect, Event, Recovery } from './state';
import { Step } from './step';

/**
 * Every decision of a session. A look compares the state with the world as it is now, so a look that is missed or
 * repeated does no harm, and a timer is only a reason to look.
 */
export function reduce(before: Recovery, event: Event, context: Context): { state: Recovery; effects: Effect[] } {
  const step = new Step(before, context);
  switch (event.type) {
    case 'look':
      // While the keyboard is at work, the screen shows our own doing.
      if (before.phase.name === 'sending') break;
      follow(step);
      act(step);
      break;
    case 'sent':
      onSent(step);
      break;
    case 'unsent':
      onUnsent(step, event.obstacle);
      break;
    case 'waitStopped':
      onWaitStopped(step, event.obstacle);
      break;
    case 'revived':
      onRevived(step, event);
      break;
    default:
      obey(step, event);
  }
  return { state: step.state, effects: step.effects };
}
