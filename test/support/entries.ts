// Entries of a transcript, with the fields that the real CLI gives them.
let calls = 0;

const user = (content, more) => ({ type: 'user', message: { content }, ...more });
const assistant = (block, stop_reason, more) => ({
  type: 'assistant',
  message: { content: [block], stop_reason },
  ...more,
});
const attachment = (fields) => ({ type: 'attachment', attachment: fields });
const notification = (id, status = 'completed') =>
  `<task-notification>\n<task-id>${id}</task-id>\n<status>${status}</status>\n</task-notification>`;

export const prompt = (text) => user(text, { turnOrigin: 'human', promptId: crypto.randomUUID() });
export const said = (text = 'Done.') => assistant({ type: 'text', text }, 'end_turn');
export const failed = (text) => assistant({ type: 'text', text }, 'stop_sequence', { isApiErrorMessage: true });
export const forked = (command, output, agentId) => [
  prompt(command),
  {
    type: 'system',
    subtype: 'local_command',
    content: `<local-command-stdout>${output}</local-command-stdout>${agentId ? `\n<forked-skill-launch>${JSON.stringify({ agentId })}</forked-skill-launch>` : ''}`,
  },
];
export const closed = { type: 'system', subtype: 'turn_duration' };
export const note = (content) => ({ type: 'system', subtype: 'informational', content });

export function called(name, input, toolUseResult, more) {
  const id = `call ${++calls}`;
  return [
    assistant({ type: 'tool_use', id, name, input }, 'tool_use'),
    user([{ type: 'tool_result', tool_use_id: id }], { toolUseResult, ...more }),
  ];
}

export const shell = (id, command = 'npm test') => called('Bash', { command }, { backgroundTaskId: id });
export const agent = (id) => called('Agent', { description: 'review' }, { status: 'async_launched', agentId: id });
export const wakeUp = () => called('ScheduleWakeup', { reason: 'look at CI' }, { scheduledFor: 1 });
export const denied = (command, source = 'config') =>
  called('Bash', { command }, 'Error', { toolDenialKind: 'permission-rule', permissionDecision: { source } });
export const woken = (id) => ({ ...prompt(notification(id)), turnOrigin: 'task_notification' });
export const wokenTooSoon = (id) => ({
  ...prompt(notification(id).replace('</status>', '$&\n<note>It stopped with work of its own still running.</note>')),
  turnOrigin: 'task_notification',
});
export const aside = (id, status) => user(notification(id, status), { queueTranscriptOnly: true });
export const absorbed = (id) => attachment({ type: 'queued_command', prompt: notification(id) });
export const wokenAsSet = () => ({
  ...prompt('look again'),
  isMeta: true,
  turnOrigin: 'scheduled',
  scheduledTaskId: 's',
  wakeupSource: 'loop_wakeup',
});
export const halted = (message) => attachment({ type: 'hook_stopped_continuation', message });
export const goal = (met) => attachment({ type: 'goal_status', met, condition: 'tests pass' });
export const wrapUp = user('[Usage limit reached]', { isMeta: true, usageLimitNote: 'wrap_up' });
export const interrupted = user('[Request interrupted by user]');
