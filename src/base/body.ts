/** At most `maxBytes` of a body, counted after decompression. The rest is not read, and `isWhole` says whether there was any. */
export async function readUpTo(
  { body }: Request | Response,
  maxBytes: number,
): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), isWhole: size <= maxBytes };
}

/** Nothing if it is larger. A body that declares as much is not read at all. */
export async function readWhole(message: Request | Response, maxBytes: number): Promise<Uint8Array | undefined> {
  const declared = message.headers.get("content-length");
  if (Number(declared) > maxBytes) return undefined;
  // The server has checked a request's length, and reading it in one piece is quicker.
  if (declared !== null && message instanceof Request) return message.bytes();
  const { bytes, isWhole } = await readUpTo(message, maxBytes);
  return isWhole ? bytes : undefined;
}
