import assert from 'node:assert/strict';
import fs from 'node:fs';
import { answer, useTool } from '../support/mockApi';
import { memoryOf } from '../support/processes';
import { repositoryAt } from '../support/repository';
import { until } from '../support/wait';
import { inHostWorld } from './measure';
import { ratio, timed } from './report';

const CHECK = 'test -f 0/0.txt';
const DEFAULTS = { CLAUDE_AUTO_COOLDOWN: undefined };

/** A repository of this many files, and a Claude that writes one more for each task, in the folder that it works in. */
function prepare(world, files, folderOf) {
  const repository = repositoryAt(world.project);
  repository.git('config', 'user.name', 'test');
  repository.git('config', 'user.email', 'test@example.com');
  // Packing 20,000 loose objects in the background would fall into the measurement.
  repository.git('config', 'gc.auto', '0');
  for (let n = 0; n < files; n++) repository.write(`${n % 200}/${n}.txt`);
  repository.git('add', '.');
  repository.git('commit', '--quiet', '-m', 'Begin');
  let folder;
  world.api.reply = (call) => {
    const number = /Task (\d+)/.exec(call.text ?? '')?.[1];
    const write = { file_path: `${(folder ??= folderOf())}/task-${number}.txt`, content: 'Done\n' };
    return (number ? useTool('Write', write) : answer())(call);
  };
  return (branch) => Number(repository.git('rev-list', '--count', branch)) - 1;
}

/** `ms` runs from the command to the end of the queue, and `msEach` from the first request. */
const night = (tasks, files) =>
  inHostWorld(async (world) => {
    const record = () => world.records()[0];
    const commitsOn = prepare(world, files, () => record().night.folder);
    const list = `${world.home}/tasks.md`;
    fs.writeFileSync(list, Array.from({ length: tasks }, (_, n) => `- [ ] Task ${n + 1}\n`).join(''));
    const flags = ['--file', list, '--night', '--check', CHECK, '--permission-mode', 'acceptEdits'];
    const startedAt = Date.now();
    const { code, stderr } = await world.cli(['session', 'queue', ...flags], { env: DEFAULTS }).done;
    assert.equal(code, 0, stderr);
    await until(() => world.api.prompts.length >= tasks, 600_000);
    const { at } = await until(() => record().timeline.find(({ type }) => type === 'queue-finished'));
    const { recovery, host, night } = record();
    const passed = recovery.tasks.filter(({ check }) => check === 'passed');
    assert.deepEqual([passed.length, commitsOn(night.branch)], [tasks, tasks]);
    return { ms: at - startedAt, msEach: (at - world.api.prompts[0].at) / tasks, memory: memoryOf(host.process.pid) };
  });

const shellLoop = (tasks, files) =>
  inHostWorld(async (world) => {
    const commitsOn = prepare(world, files, () => world.project);
    const step = `claude -p "Task $n" --permission-mode acceptEdits < /dev/null && ${CHECK} && git add -A && git commit -qm "Task $n"`;
    const loop = `for n in $(seq ${tasks}); do ${step}; done`;
    const ms = await timed(() => world.cli([loop], { command: ['/bin/sh', '-c'] }).done);
    assert.equal(commitsOn('HEAD'), tasks);
    return ms;
  });

export async function checkedNight() {
  const [ours, baseline] = [await night(20, 20_000), await shellLoop(20, 20_000)];
  const figure = 'A night of 20 checked tasks in 20,000 files, against a shell loop';
  return [ratio(figure, 's', ours.ms / 1000, baseline / 1000, { atMost: 0.7 })];
}

export async function longNight() {
  const [few, many] = [await night(10, 200), await night(100, 200)];
  return [
    ratio('Time for each task, 100 tasks against 10', 'ms', many.msEach, few.msEach, { atMost: 1.2 }),
    ratio("The host's memory, 100 tasks against 10", 'MB', many.memory, few.memory, { atMost: 1.2 }),
  ];
}
