import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { Channel } from '../../../src/sessions/channel';
import { PROTOCOL_VERSION } from '../../../src/sessions/protocol';
import { countLines, inWorld } from '../../support/hostWorld';
import { memoryOf } from '../../support/processes';
import { until } from '../../support/wait';

const hostMemory = (world, tab) => memoryOf(world.stored(tab.id).host.process.pid);

describe('stress @slow', () => {
  for (const [name, noise] of [
    ['a flood', 'flood 20'],
    ['a 10 MB line', 'line 10'],
    ['invalid UTF-8', 'junk'],
  ]) {
    it(
      `a limit is seen straight after ${name}`,
      inWorld(async (world) => {
        const tab = await world.startStandIn();
        const resetAt = world.in(3600);
        tab.type(`${noise};limit ${resetAt / 1000}\r`);
        assert.equal((await tab.reaches('waiting')).resetAt, resetAt);
        world.jumpTo(resetAt);
        await tab.told('resumed');
        assert.equal(world.submitted()[1].prompt, 'continue');
      }),
    );
  }

  it(
    'the real CLI is resumed after a storm of resizes',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      for (let n = 0; n < 500; n++)
        tab.client.send({ type: 'resize', size: { cols: 20 + ((n * 7) % 150), rows: 5 + ((n * 3) % 50) } });
      tab.client.send({ type: 'resize', size: { cols: 100, rows: 30 } });
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts.slice(1), ['continue']);
    }),
  );

  it(
    'a 1 MB paste arrives whole',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      const paste = Array.from({ length: 100_000 }, (_, n) => `${n}é🎉`).join('');
      assert.ok(Buffer.byteLength(paste) > 2 ** 20);
      tab.type(`\x1b[200~${paste}\x1b[201~\r`);
      assert.ok((await until(() => world.submitted()[0])).prompt === paste);
    }),
  );

  it(
    'a client that keeps up loses no byte',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      const counted = countLines(tab);
      tab.type('flood 20\r');
      await tab.sees(/^[1-9]\d* lines/);
      assert.deepEqual(counted, { lines: Number.parseInt(tab.text()), gaps: 0 });
    }),
  );

  it(
    'a frozen client neither stalls claude nor grows the host, and catches up from a snapshot',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      tab.type('flood 10\r');
      await tab.sees(/^[1-9]\d* lines/);
      const before = hostMemory(world, tab);
      const counted = countLines(tab);
      const watcher = await world.connect(tab.id);
      tab.type(`flood 100;limit ${world.in(3600) / 1000}\r`);
      tab.client.channel.socket.pause();
      await until(() => watcher.view.state === 'waiting', 120_000);
      assert.ok(hostMemory(world, tab) - before < 30);
      tab.client.channel.socket.resume();
      await tab.sees(/^\d{7} lines/);
      assert.ok(counted.lines < 20_000);
      watcher.close();
    }),
  );

  it(
    'a slow terminal skips a flood, and ends up with the lines that it would have kept',
    inWorld(async (world) => {
      const program = world.script(`
      const line = (_, n) => '\\x1b[32m' + n + '\\x1b[0m ' + 'x'.repeat(80) + '\\n';
      process.stdin.on('data', () => process.stdout.write(Array.from({ length: 100_000 }, line).join('') + 'END'));`);
      const tab = await world.open({ program });
      tab.client.send({ type: 'attach', size: { cols: 100, rows: 30 }, scrollback: 1000 });
      let received = 0;
      tab.client.on('output', (text) => (received += text.length));
      const write = tab.write.bind(tab);
      tab.write = (data, done) => write(data, done && (() => setTimeout(() => done(), 200)));
      tab.type('\r');
      await until(() => tab.lines().at(-1) === 'END' && tab.lines().length === 1030);
      assert.deepEqual(
        tab
          .lines()
          .slice(0, -1)
          .map((line) => Number.parseInt(line)),
        Array.from({ length: 1029 }, (_, n) => 100_000 - 1029 + n),
      );
      assert.ok(received < 5_000_000, `${received} of 9 million characters were sent`);
    }),
  );

  it(
    'each query gets one answer, attached or not',
    inWorld(async (world) => {
      const program = world.script(`
      process.stdin.setRawMode(true).on('data', (data) => require('fs').appendFileSync('replies', data));
      process.on('SIGUSR2', () => process.stdout.write('\\x1b]7501;?\\x07\\x1b[c'));
      console.log('listening');`);
      const tab = await world.open({ program });
      await tab.sees(/listening/);
      const pair = '\x1b]7501;?\x1b\\\x1b[?1;2c';
      const replies = () => fs.readFileSync(`${world.project}/replies`, 'utf8');
      tab.terminal.parser.registerOscHandler(7501, () => (tab.type('\x1b]7501;?\x1b\\'), true));
      process.kill(world.stored(tab.id).claude.pid, 'SIGUSR2');
      await until(() => replies().endsWith('c'));
      tab.client.send({ type: 'detach' });
      await until(() => !tab.view.attached);
      process.kill(world.stored(tab.id).claude.pid, 'SIGUSR2');
      await until(() => replies().length >= 2 * pair.length);
      assert.equal(replies(), pair + pair);
    }),
  );

  it(
    'garbage, a wrong token or an oversized frame drops that client alone',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      const { socket, token } = world.stored(tab.id).host;
      const hello = { type: 'hello', protocol: PROTOCOL_VERSION, token };
      const abuses = [
        (channel) => channel.socket.write('GET / HTTP/1.1\r\n\r\n'),
        (channel) => channel.send({ ...hello, token: 'wrong' }),
        (channel) => channel.sendText('keys before hello\r'),
        (channel) => (channel.send(hello), channel.socket.write(Buffer.of(2, 255, 255, 255, 255))),
        (channel) => (channel.send(hello), channel.send({ type: 'attach', size: { cols: -1, rows: 1e9 } })),
        (channel) => channel.send({ ...hello, protocol: 99 }),
      ];
      const heard = [];
      for (const abuse of abuses) {
        const channel = new Channel(net.connect(socket), {
          onText() {},
          onMessage: (message) => heard.push(message),
          onClose() {},
        });
        abuse(channel);
        await once(channel.socket, 'close');
      }
      assert.match(heard.at(-1).problem, /another version of Claude Auto.*left running/);
      tab.type('still here\r');
      assert.deepEqual(await until(() => world.submitted().map(({ prompt }) => prompt)), ['still here']);
    }),
  );

  it(
    'twenty sessions wait on one reset, and each resumes once, in a second of its own',
    inWorld(async (world) => {
      const tabs = [];
      for (let n = 0; n < 20; n++) tabs.push(await world.startStandIn());
      // On the real clock: file times do not follow the movable one, and the hosts' lock goes by them.
      const resetAt = world.in(8);
      for (const tab of tabs) tab.type(`limit ${resetAt / 1000}\r`);
      await until(() => tabs.every((tab) => tab.notices('resumed').length > 0), 120_000);
      const resumes = world.submitted().slice(20);
      assert.deepEqual(
        resumes.map(({ prompt }) => prompt),
        Array(20).fill('continue'),
      );
      assert.equal(new Set(resumes.map(({ pid }) => pid)).size, 20);
      assert.equal(new Set(resumes.map(({ at }) => Math.floor(at / 1000))).size, 20);
    }),
  );
});
