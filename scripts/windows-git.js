// Builds git.exe from Debian's source. It is git's own port to Windows, without the shell that Git for Windows adds.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { must } = require('./steps');
const { needPrograms } = require('./test-tools');

const TARGET = 'x86_64-w64-mingw32';
const SOURCES = '[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main';

/** Most of the time would go into reading Windows' headers for each file. */
const PRECOMPILED = `
git-compat-util.h.gch: ; $(CC) $(ALL_CFLAGS) -x c-header git-compat-util.h -o $@
$(filter-out compat/% sha1dc/% reftable/%,$(OBJECTS)): private EXTRA_CPPFLAGS += -include git-compat-util.h
`;

/** `cwd` is a folder to build in, which is removed afterwards. */
function buildWindowsGit(cwd, program) {
  needPrograms('make', 'xz', `${TARGET}-gcc`);
  fs.mkdirSync(path.join(cwd, 'lists', 'partial'), { recursive: true });
  // Lists of its own leave the system's as they are.
  fs.writeFileSync(path.join(cwd, 'sources.list'), `deb ${SOURCES}\ndeb-src ${SOURCES}\n`);
  const own = [
    `Etc::sourcelist=${cwd}/sources.list`,
    'Etc::sourceparts=-',
    `State::lists=${cwd}/lists`,
    `Cache=${cwd}`,
  ];
  for (const args of [['update'], ['source', '--download-only', 'git'], ['download', 'libz-mingw-w64-dev']])
    must('apt-get', ['-qq', ...own.flatMap((each) => ['-o', `Dir::${each}`]), ...args], { cwd });
  must('sh', ['-ec', 'dpkg -x libz*.deb zlib; tar -xf git_*.orig.tar.xz --strip-components=1'], { cwd });
  // Windows does not mind the case of a header's name.
  must('sed', ['-i', '/^#include </s/.*/\\L&/', 'wrapper.c', 'compat/win32/trace2_win32_process_info.c'], { cwd });
  fs.writeFileSync(path.join(cwd, 'precompiled.mak'), PRECOMPILED);
  const make = [
    ...['-s', `-j${os.availableParallelism()}`, '-f', 'Makefile', '-f', 'precompiled.mak'],
    ...['uname_S=MINGW', 'MSYSTEM=MINGW64', `CC=${TARGET}-gcc`, `AR=${TARGET}-ar`, `RC=${TARGET}-windres -O coff`],
    ...['OPENSSL', 'CURL', 'EXPAT', 'GETTEXT', 'ICONV'].map((library) => `NO_${library}=1`),
    ...[
      'USE_LIBPCRE=',
      'USE_NED_ALLOCATOR=',
      `ZLIB_PATH=${cwd}/zlib/usr/${TARGET}`,
      'CFLAGS=-O0 -w',
      'LDFLAGS=-static',
    ],
  ];
  for (const goal of ['git-compat-util.h.gch', 'git.exe']) must('make', [...make, goal], { cwd });
  fs.copyFileSync(path.join(cwd, 'git.exe'), program);
  fs.rmSync(cwd, { recursive: true });
}

module.exports = { buildWindowsGit };
