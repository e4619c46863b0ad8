// Measures each figure beside its baseline, and exits non-zero on a miss. Usage: npm run bench [-- --only GROUP,GROUP] [--trial]
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';
import { editorRuntime, packagedExtension } from '../support/workbench';
import { activation, echo, flood, interrupt, starting } from './editor';
import { hostMemory, manySessions, throughput } from './host';
import { idleCost } from './idle';
import { checkedNight, longNight } from './night';
import { pluginCost, queueing, resetDelay } from './plugin';
import { bounded, tableRow } from './report';
import { resuming } from './resuming';

// Hosts run on the editor's runtime.
process.execPath = editorRuntime();

/** In the order of the table. */
const GROUPS = {
  idle: idleCost,
  plugin: pluginCost,
  reset: resetDelay,
  resuming,
  queue: queueing,
  night: checkedNight,
  tasks: longNight,
  sessions: manySessions,
  starting,
  activation,
  echo,
  flood,
  interrupt,
  throughput,
  memory: hostMemory,
  size: () => [bounded('The .vsix, all platforms', 'MB', fs.statSync(packagedExtension()).size / 1e6, undefined, 3)],
};

/** These spend minutes waiting, and say when that begins. The light ones run meanwhile, and all others alone. */
const WAITING = ['idle', 'resuming'];
const LIGHT = ['queue', 'sessions', 'activation'];

async function measure(names) {
  const rows = {};
  const run = async (name, onWaiting) => {
    const startedAt = performance.now();
    rows[name] = await GROUPS[name](onWaiting);
    console.error(`${name}: ${Math.round((performance.now() - startedAt) / 1000)} s`);
    for (const row of rows[name]) console.error(`  ${tableRow(row)}`);
  };
  const waiting = [];
  for (const name of names.filter((each) => WAITING.includes(each)))
    await new Promise((resolve) => waiting.push(run(name, resolve)));
  for (const name of names.filter((each) => LIGHT.includes(each))) await run(name);
  await Promise.all(waiting);
  for (const name of names.filter((each) => !(each in rows))) await run(name);
  return names.flatMap((name) => rows[name]);
}

async function main() {
  const { only } = parseArgs({ options: { only: { type: 'string' }, trial: { type: 'boolean' } } }).values;
  const names = only?.split(',') ?? Object.keys(GROUPS);
  if (!names.every((name) => name in GROUPS)) throw new Error(`The groups are ${Object.keys(GROUPS).join(', ')}.`);
  const rows = await measure(names);
  const memory = Math.round(os.totalmem() / 2 ** 30);
  console.log(`\n${os.availableParallelism()} × ${os.cpus()[0].model}, ${memory} GB, ${os.type()} ${os.arch()}\n`);
  console.log('| Figure | Claude Auto | Baseline | Result | Target | |\n| --- | --- | --- | --- | --- | --- |');
  for (const row of rows) console.log(tableRow(row));
  const missed = rows.filter(({ met }) => !met).length;
  console.log(`\n${missed} missed, in ${Math.round(performance.now() / 60_000)} min`);
  process.exit(missed > 0 ? 1 : 0);
}

void main();
