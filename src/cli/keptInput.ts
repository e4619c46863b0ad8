import { PassThrough, type Readable } from 'node:stream';

/** Far more than a prompt can hold. */
const LARGEST_INPUT = 64 * 1024 * 1024;

/** Passes `source` on as it comes, and keeps it. Each call of the result gives all of it again. */
export function keepInput(source: Readable, onTooLarge: () => void): () => Readable {
  const chunks: Buffer[] = [];
  let size = 0;
  let reader: PassThrough | undefined;
  let ended = false;
  const end = (): void => {
    ended = true;
    reader?.end();
  };
  source.on('end', end).on('error', end);
  source.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > LARGEST_INPUT) {
      source.destroy();
      return onTooLarge();
    }
    chunks.push(chunk);
    reader?.write(chunk);
  });
  return () => {
    reader = new PassThrough();
    for (const chunk of chunks) reader.write(chunk);
    return ended ? reader.end() : reader;
  };
}
