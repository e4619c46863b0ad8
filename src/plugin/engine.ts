// The part of Claude Code's plugin API that we use. `claude plugin validate` checks the built plugin against the whole.

export type SessionState = { status: 'idle' | 'busy' | 'waiting'; waitingFor?: string };
export type RateLimit = { kind: string; percentUsed: number; resetsAt?: string };
export type Submitted = { drop?: string };
export type CommandOutput = { text?: string; isTextDisplayOnly?: true };
/** A row of the conversation, on its way to the screen and the transcript. */
export type ConversationRow = { message: { content: { type: string; text?: string }[] } };

/** Claude Code reads a plugin's source to see what it calls, so this is always passed on as `$`, to declared functions. */
export interface Engine {
  plugin: { root: string };
  env: { get(name: string): Promise<string | undefined> };
  fs: {
    read(path: string): Promise<string>;
    write(path: string, text: string): Promise<void>;
    exists(path: string): Promise<boolean>;
    rename(from: string, to: string): Promise<void>;
    remove(path: string): Promise<void>;
  };
  clock: { after(ms: number, run: () => void): { cancel(): void }; sleep(ms: number): Promise<void> };
  process: {
    run(
      argv: string[],
      options: { env: Record<string, string>; stdin: string },
    ): Promise<{ exitCode: number; stdout: string }>;
  };
  http: {
    stream(
      url: string,
      init: { socketPath: string; timeoutMs: number },
      options: { signal: AbortSignal },
    ): AsyncIterable<unknown>;
  };
  state: { get(ref: { plugin: 'engine'; key: 'mode' }): Promise<{ value?: string }> };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    model(): Promise<string>;
    version(): Promise<{ version: string }>;
    info(): Promise<{ transcriptPath: string; state?: SessionState }>;
  };
  prompt: {
    submit(prompt: { text: string; asUser: true }): Promise<Submitted>;
    read(): Promise<{ text: string }>;
    fill(draft: { text: string }): Promise<{ isFilled: boolean }>;
  };
  command: {
    run(command: { command: string; args: string }): Promise<CommandOutput>;
    register(command: { name: string; description: string; argumentHint: string; immediate: true }): Promise<unknown>;
  };
  ui: { status(text: string | undefined): void; toast(text: string): void };
}

type Hook<Event, Answer = unknown> = (
  $: Engine,
  event: Event,
  next: (event: Event) => Promise<Answer>,
) => Promise<Answer>;

export interface On {
  (name: 'session.start', hook: Hook<{ isInteractive: boolean }>): void;
  (name: 'session.end', hook: Hook<{ reason: string }>): void;
  (name: 'session.load', hook: Hook<{ id?: string; messages?: unknown[] }, { skip?: string }>): void;
  (name: 'session.append', matcher: object, hook: Hook<ConversationRow>): void;
  (name: 'session.state', hook: Hook<SessionState>): void;
  (name: 'session.measure', hook: Hook<{ rateLimits?: RateLimit[] }>): void;
  (name: 'state.set', matcher: { plugin: 'engine'; key: 'mode' }, hook: Hook<{ value?: string }>): void;
  (name: 'classic.PostModelSwitch', hook: Hook<object>): void;
  (name: 'turn.start', hook: Hook<{ agentId?: string }>): void;
  (name: 'turn.complete', hook: Hook<{ agentId?: string; reason: string }>): void;
  (name: 'prompt.submit', hook: Hook<{ text: string; origin: { kind: string } }, Submitted>): void;
  (name: 'command.run', hook: Hook<object, CommandOutput>): void;
  (name: 'command.run', matcher: { command: string }, hook: Hook<{ args: string }, CommandOutput>): void;
}
