import type { StopKind } from '../../core/stop';

export interface StopRule {
  /** A pattern of the user's has none. */
  id?: string;
  kind: StopKind;
  /** Follows "Claude has stopped:". It stands in for the message wherever no screen content may go. */
  cause: string;
  /** Waiting cures this one after all when the message says how long. */
  limitIfTimed?: boolean;
}

export interface CatalogueRow extends StopRule {
  id: string;
  /** Opens a message, which shows that it is an error. Tested after any `API Error:` and the like. */
  opens?: RegExp;
  /** Stands anywhere in a message that is already known to be an error. */
  contains?: RegExp;
}

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

/** Matches a text that holds all of `wanted`, in any order, and not `unwanted`. */
export function allOf(wanted: RegExp[], unwanted?: RegExp): RegExp {
  const conditions = wanted.map(({ source }) => `(?=.*(?:${source}))`).join('');
  return new RegExp(`^${conditions}${unwanted ? `(?!.*(?:${unwanted.source}))` : ''}`, 'i');
}

/** Matches a text in which one sentence holds all of `wanted`, in any order. */
export function inOneSentence(wanted: RegExp[]): RegExp {
  const end = String.raw`(?:[.!?] |[。！？])`;
  const conditions = wanted.map(({ source }) => `(?=(?:(?!${end}).)*?(?:${source}))`).join('');
  return new RegExp(`(?:^|${end})${conditions}`, 'i');
}
