import { act } from './act';
import { applyCommand } from './commands';
import { onDelivery, onWaitStopped } from './delivery';
import type { Context, Effect, Event } from './events';
import { follow } from './follow';
import { onRevived } from './revive';
import { hasPendingWork, type Recovery } from './state';
import { countTime } from './status';
import { Step } from './step';
import { onChoreDone } from './tasks';

/**
 * Every decision of a session. A look compares the state with the world as it is now, so a look that is missed or
 * repeated does no harm, and a timer is only a reason to look.
 */
export function reduce(before: Recovery, event: Event, context: Context): { state: Recovery; effects: Effect[] } {
  const step = new Step(before, context);
  switch (event.type) {
    case 'look':
      // While the driver is at work, what is seen is our own doing.
      if (before.phase.name === 'sending') break;
      follow(step);
      if (!hasPendingWork(step.state, context.seen.busy)) step.state.hold = null;
      act(step);
      countTime(step);
      break;
    case 'delivery':
      onDelivery(step, event.delivery);
      break;
    case 'waitStopped':
      onWaitStopped(step, event.obstacle);
      break;
    case 'opened':
    case 'notBroughtBack':
    case 'withdrawn':
    case 'checked':
    case 'closed':
    case 'gitFailed':
      onChoreDone(step, event);
      break;
    case 'revived':
      onRevived(step, event);
      break;
    default:
      applyCommand(step, event);
  }
  return { state: step.state, effects: step.effects };
}
