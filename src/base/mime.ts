/** The image types that every model takes and that a browser shows without running anything. */
export function isPlainImage(mime: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mime);
}
