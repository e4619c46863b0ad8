import type { History } from '../../core/recovery/events';
import { Stop } from '../../core/stop';
import { stopFrom, type Reading } from '../stops/stopFrom';
import { writtenOf, type Transcript } from './transcript';

/** The stop with which a turn has ended, by the transcript's last word on it. */
function stopWritten(id: string, last: Transcript['last'], seenAt: number, reading: Reading): Stop | undefined {
  if (last?.type === 'error') return stopFrom(id, last, seenAt, reading);
  return last?.type === 'answer' && last.wrapUp ? stopFrom(id, { message: last.wrapUp }, seenAt, reading) : undefined;
}

export function historyOf(transcript: Transcript, reading: Reading): History {
  const { last, promptAt, answerAt } = transcript;
  const stop = last && stopWritten(`written-${last.at}`, last, last.at, reading);
  return {
    ...writtenOf(transcript),
    activeAt: Math.max(promptAt ?? 0, answerAt ?? 0, last?.type === 'interrupted' ? last.at : 0),
    ending: stop
      ? { type: 'stopped', stop }
      : { type: last?.type === 'under-way' || last?.type === 'interrupted' ? last.type : 'over' },
  };
}
