export const isWindows = process.platform === 'win32';
/** Wine has no junctions, and its git no shell. Windows itself has both. */
export const isWine = Boolean(process.env.WINE_TOOLS);

/** For a test that needs a shell script, a signal or a file's mode. */
export const onPosix = (...args) => (isWindows ? it.skip : it)(...args);
/** For a test that needs /proc or systemd. */
export const onLinux = (...args) => (process.platform === 'linux' ? it : it.skip)(...args);
