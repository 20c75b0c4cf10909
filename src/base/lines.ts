/**
 * Gives a function that takes UTF-8 in chunks and returns the lines that each completes.
 * A line stops growing at `maxLength`, or else `tooLong` is thrown.
 */
export function lineSplitter(maxLength = Infinity, tooLong?: () => Error): (chunk: Uint8Array) => string[] {
  const decoder = new TextDecoder();
  let partial = "";
  return (chunk) => {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial.length > maxLength ? partial : partial + lines[0];
    partial = lines.pop() ?? "";
    if (tooLong && partial.length > maxLength) throw tooLong();
    return lines;
  };
}

/** A stream's lines, with the same limit. The last needs no ending. */
export async function* linesOf(
  stream: AsyncIterable<Uint8Array>,
  maxLength: number,
  tooLong?: () => Error,
): AsyncGenerator<string> {
  const split = lineSplitter(maxLength, tooLong);
  for await (const chunk of stream) yield* split(chunk);
  yield* split(Buffer.from("\n")).filter(Boolean);
}
