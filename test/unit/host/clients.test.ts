import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { IDLE } from '../../../src/core/recovery/status';
import { Clients } from '../../../src/host/clients';
import { prepareSocket } from '../../../src/platform/stateFolder';
import { HostClient } from '../../../src/sessions/client';
import { viewOf } from '../../../src/sessions/view';
import { onPosix } from '../../support/platforms';
import { someRecord, useStateFolder } from '../../support/stateFolder';

/** A host's socket and one client of it, with both ends of their connection. */
async function connected() {
  const endpoint = { socket: prepareSocket('host'), token: 'token' };
  const requests = [];
  const clients = new Clients(endpoint, {
    onJoin: (client) => client.send({ type: 'view', view: viewOf(someRecord(), IDLE) }),
    onRequest: (_client, request) => requests.push(request),
    onInput() {},
    onLeave() {},
  });
  await clients.listen();
  const { value: client } = await HostClient.connect(endpoint);
  return { clients, client, requests, hostEnd: clients.joined[0].channel.socket, clientEnd: client.channel.socket };
}

/** Leaves what arrives with the system, as a busy process does. Returns what reads on. */
function stopReading(socket) {
  const { _handle: handle } = socket;
  handle.readStop();
  return () => socket.destroyed || handle.readStart();
}

async function finishes(socket) {
  if (!socket.writableFinished) await once(socket, 'finish');
  await nextTurn();
}

// A Windows pipe does not finish until the other side has read it.
describe('last words reach a side that writes before it has read them', () => {
  useStateFolder();

  onPosix("the host's output and its report of the end", async () => {
    const { clients, client, hostEnd, clientEnd } = await connected();
    let output = '';
    client.on('output', (text) => (output += text));
    const readOn = stopReading(clientEnd);
    clients.joined[0].sendOutput('Goodbye');
    clients.broadcast({ type: 'ended', exitCode: 3, problem: null });
    const closing = clients.close();
    await finishes(hostEnd);
    const closed = once(client, 'close');
    client.send({ type: 'drawn', mark: 1 });
    await nextTurn();
    readOn();
    await Promise.all([closed, closing]);
    assert.deepEqual([output, client.ended?.exitCode], ['Goodbye', 3]);
  });

  onPosix("a client's last request", async () => {
    const { clients, client, requests, hostEnd, clientEnd } = await connected();
    const readOn = stopReading(hostEnd);
    client.send({ type: 'end' });
    client.close();
    await finishes(clientEnd);
    const closed = new Promise((resolve) => hostEnd.on('close', resolve));
    clients.broadcast({ type: 'title', title: 'Claude' });
    await nextTurn();
    readOn();
    await closed;
    await clients.close();
    assert.deepEqual(requests, [{ type: 'end' }]);
  });
});
