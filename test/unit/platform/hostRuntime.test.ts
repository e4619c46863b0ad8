import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { copyElectron, markProgram } from '../../../src/platform/runtime/editorCopy';
import { forgetRuntime, hostRuntime, isRuntimeChosen } from '../../../src/platform/runtime/hostRuntime';
import { onPosix } from '../../support/platforms';
import { writeScript } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';

describe('the runtime of the hosts', () => {
  const scratch = useStateFolder();
  const NODE = `exec '${process.execPath}' "$@"`;
  /** Like Electron, it needs a file beside it, and the variable. */
  const editor = (
    folders,
    script = `[ -f "$(dirname "$0")/icudtl.dat" ] && [ "$ELECTRON_RUN_AS_NODE" ] && ${NODE}`,
  ) => {
    writeScript(scratch('mount/icudtl.dat'), '');
    return {
      program: writeScript(scratch('mount/cursor'), `#!/bin/sh\n${script}`),
      electron: '37',
      folders: () => folders,
    };
  };
  const filesIn = (folder) =>
    fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => fs.statSync(path.join(folder, name)).isFile())
      .map((name) => name.replaceAll('\\', '/'))
      .sort((a, b) => (a < b ? -1 : 1));

  it('is the Node that we run on, where that is no Electron', () => {
    const { program, env } = hostRuntime({ program: '/server/node', electron: undefined });
    assert.deepEqual({ program, env }, { program: '/server/node', env: {} });
  });

  onPosix("is the machine's first Node that is new enough, behind its shim, and is looked for once", () => {
    writeScript(scratch('old/node'), `#!/bin/sh\necho '{"path":"/old","version":"18.1.0","arch":"${process.arch}"}'`);
    writeScript(scratch('broken/node'), '#!/bin/sh\nexit 1');
    writeScript(scratch('shims/node'), `#!/bin/sh\n${NODE}`);
    const own = editor(['old', 'broken', 'shims'].map((folder) => scratch(folder)));
    assert.equal(isRuntimeChosen(own), false);
    assert.equal(hostRuntime(own).program, process.execPath);
    assert.equal(hostRuntime({ ...own, folders: assert.fail }).program, process.execPath);
    forgetRuntime(own);
    assert.equal(isRuntimeChosen(own), false);
  });

  onPosix("is else a copy of the editor's, which is made again if lost, and outlasts an AppImage's mount", () => {
    const own = editor([]);
    fs.rmSync(path.dirname(hostRuntime(own).program), { recursive: true });
    const { program, env, why, limit } = hostRuntime(own);
    fs.rmSync(scratch('mount'), { recursive: true });
    assert.equal(
      execFileSync(program, ['-p', '"runs"'], { env: { ...process.env, ...env }, encoding: 'utf8' }),
      'runs\n',
    );
    assert.deepEqual([/a copy of the editor's/.test(why), limit], [true, undefined]);
    assert.equal(hostRuntime({ ...own, program, folders: assert.fail }).program, program);
  });

  onPosix("is at worst the editor's own, with a warning", () => {
    const own = editor([], `[ "$(basename "$0")" = cursor ] && ${NODE}`);
    const { program, limit } = hostRuntime(own);
    assert.equal(program, own.program);
    assert.match(limit, /Sessions may stop .* Install Node 20/);
    assert.deepEqual(fs.readdirSync(scratch('runtime')), []);
  });

  it('takes from the editor only what Node needs', () => {
    const needed = ['0123456789/ffmpeg.dll', '0123456789/icudtl.dat', 'v8_context_snapshot.bin'];
    for (const name of [...needed, 'Code.exe', 'libGLESv2.dll', 'resources.pak', 'bin/other.dll'])
      writeScript(scratch('code', name), '');
    assert.equal(copyElectron(scratch('code/Code.exe'), scratch('copy'), 'win32'), 'claude-auto-node.exe');
    assert.deepEqual(filesIn(scratch('copy')), [...needed, 'claude-auto-node.exe'].sort());
  });

  it("keeps a Mac's helper beside its frameworks", () => {
    const inside = ['Electron Framework.framework/Electron Framework', 'Helper.app/Contents/MacOS/Helper'];
    const [, helper] = inside.map((name) => writeScript(scratch('Code.app/Contents/Frameworks', name), ''));
    assert.ok(fs.existsSync(scratch('copy', copyElectron(helper, scratch('copy'), 'darwin'))));
    assert.deepEqual(filesIn(scratch('copy/Editor.app/Contents/Frameworks')), inside);
  });

  it('marks only a Windows program for the console', () => {
    const image = Buffer.alloc(512);
    image.writeUInt32LE(0x78, 0x3c);
    assert.throws(() => markProgram(writeScript(scratch('a.exe'), image), 'console'), /not a Windows program/);
    image.write('PE', 0x78);
    markProgram(writeScript(scratch('a.exe'), image), 'console');
    image[0xd4] = 3;
    assert.deepEqual(fs.readFileSync(scratch('a.exe')), image);
  });
});
