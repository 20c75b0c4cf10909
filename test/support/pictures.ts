/** A bitmap of noise, which no format can compress. */
export function noiseBitmap(width, height) {
  const bytes = Buffer.alloc(54 + Math.ceil((width * 3) / 4) * 4 * height);
  crypto.getRandomValues(bytes.subarray(54));
  bytes.write("BM");
  const header = { 2: bytes.length, 10: 54, 14: 40, 18: width, 22: height, 26: 1 | (24 << 16) };
  for (const [offset, value] of Object.entries(header)) bytes.writeUInt32LE(value, Number(offset));
  return bytes;
}

export const noisePng = (width, height) =>
  new Bun.Image(noiseBitmap(width, height)).png({ compressionLevel: 0 }).bytes();
export const noiseJpeg = (width, height) => new Bun.Image(noiseBitmap(width, height)).jpeg().bytes();
