/** An expected failure is a value. `problem` is a sentence for the user, and `code` is for a caller that must tell failures apart. */
export type Result<T> = { ok: true; value: T } | { ok: false; problem: string; code?: string };

export const succeed = <T>(value: T): Result<T> => ({ ok: true, value });
export const fail = (problem: string, code?: string): Result<never> => ({ ok: false, problem, ...(code && { code }) });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The value of a JSON text, or undefined where it is none. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
