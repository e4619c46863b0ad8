import assert from 'node:assert/strict';
import { countLines, inWorld } from '../../support/hostWorld';
import { until } from '../../support/wait';
import { editorRuntime } from '../../support/workbench';

// Node 20 drops a pty's last bytes now and then, so this needs the editor's own runtime.
describe("a host on the editor's runtime @slow", () => {
  const { execPath } = process;
  before(() => (process.execPath = editorRuntime()));
  after(() => (process.execPath = execPath));

  it(
    'loses no byte of a flood that ends in an exit',
    inWorld(async (world) => {
      for (let round = 0; round < 10; round++) {
        const tab = await world.startStandIn();
        const counted = countLines(tab);
        tab.type('flood 2;exit\r');
        await until(() => tab.client.closed);
        assert.deepEqual([counted, tab.client.ended?.exitCode], [{ lines: 32_800, gaps: 0 }, 0]);
      }
    }),
  );
});
