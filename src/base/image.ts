/** Five million bytes once in base64, the smallest limit among the large providers. */
export const MAX_IMAGE_BYTES = 3_750_000;
/** Providers refuse a longer side than this. */
const MAX_SIDE = 8000;
/** They look at no more detail than this, and a JPEG of this size always fits. */
const SCALED_SIDE = 2048;
/** Decoding takes four bytes for each, and a small file can claim any number. */
const MAX_PIXELS = 120_000_000;
const TAKEN_FORMATS = new Set(["png", "jpeg", "gif", "webp"]);

export interface Picture {
  mime: string;
  bytes: Uint8Array;
}

/**
 * An image that any vision model takes: the very same `bytes` if they will do, or else a smaller copy.
 * The type comes from the content. Undefined if that is no image that can be read.
 */
export async function fitImage(bytes: Uint8Array): Promise<Picture | undefined> {
  const open = (): Bun.Image => new Bun.Image(bytes, { maxPixels: MAX_PIXELS });
  const scaled = (): Bun.Image => open().resize(SCALED_SIDE, SCALED_SIDE, { fit: "inside", withoutEnlargement: true });
  try {
    const { format, width, height } = await open().metadata();
    if (TAKEN_FORMATS.has(format) && bytes.length <= MAX_IMAGE_BYTES && Math.max(width, height) <= MAX_SIDE)
      return { mime: `image/${format}`, bytes };
    // PNG keeps transparency and sharp text, so it is tried first.
    const png = format === "jpeg" ? undefined : await scaled().png().bytes();
    if (png && png.length <= MAX_IMAGE_BYTES) return { mime: "image/png", bytes: png };
    return { mime: "image/jpeg", bytes: await scaled().jpeg({ quality: 80 }).bytes() };
  } catch {
    return undefined;
  }
}
