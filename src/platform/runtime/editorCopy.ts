import fs from 'node:fs';
import path from 'node:path';
import { namesIn } from '../files';

/** What Electron loads when it runs as Node. Its graphics libraries are large, and stay behind. */
const SUPPORT_FILE = /^(?!(?:lib)?(?:EGL|GLES|vk_|vulkan|d3d|dx)).*\.(?:dll|so|bin|dat|manifest)$/i;

/**
 * Copies the editor's Electron into `folder`, and returns the program's place there. It gets another name, since
 * VS Code's updater on Windows waits for every process called Code.exe.
 */
export function copyElectron(program: string, folder: string, platform: string = process.platform): string {
  const options = { recursive: true, verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE };
  const frameworks = platform === 'darwin' ? /^.*?\.app[\\/]Contents[\\/]Frameworks/.exec(program)?.[0] : undefined;
  if (frameworks) {
    // The helper's signature covers its name, and it finds the frameworks beside its own bundle.
    const inCopy = path.join('Editor.app', 'Contents', 'Frameworks');
    fs.cpSync(frameworks, path.join(folder, inCopy), options);
    return path.join(inCopy, path.relative(frameworks, program));
  }
  const source = path.dirname(program);
  // VS Code on Windows keeps these files in a folder named after its commit.
  const folders = ['', ...namesIn(source).filter((name) => /^[\da-f]{10}$/.test(name))];
  for (const below of folders) {
    for (const name of namesIn(path.join(source, below)).filter((each) => SUPPORT_FILE.test(each)))
      fs.cpSync(path.join(source, below, name), path.join(folder, below, name), options);
  }
  const name = platform === 'win32' ? 'claude-auto-node.exe' : 'claude-auto-node';
  fs.cpSync(program, path.join(folder, name), { ...options, dereference: true, verbatimSymlinks: false });
  return name;
}

/** Offsets and values of Microsoft's PE format. */
const HEADER_POINTER = 0x3c;
const SUBSYSTEM_IN_HEADER = 92;
const SUBSYSTEMS = { windowed: 2, console: 3 };

/** Windows gives a terminal's input and output only to a program that is marked as one for the console. */
export function markProgram(file: string, subsystem: keyof typeof SUBSYSTEMS): void {
  const descriptor = fs.openSync(file, 'r+');
  try {
    const start = Buffer.alloc(4096);
    fs.readSync(descriptor, start);
    const header = start.readUInt32LE(HEADER_POINTER);
    if (start.toString('latin1', header, header + 4) !== 'PE\0\0') throw new Error(`${file} is not a Windows program`);
    fs.writeSync(descriptor, Buffer.of(SUBSYSTEMS[subsystem], 0), 0, 2, header + SUBSYSTEM_IN_HEADER);
  } finally {
    fs.closeSync(descriptor);
  }
}
