declare module 'cross-spawn/lib/util/escape' {
  const escape: {
    batchCommand(program: string): string;
    batchArgument(argument: string): string;
  };
  export default escape;
}
