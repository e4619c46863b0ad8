declare module 'cross-spawn/lib/util/escape' {
  const escape: {
    command(program: string): string;
    argument(argument: string, readTwice: boolean): string;
  };
  export default escape;
}
