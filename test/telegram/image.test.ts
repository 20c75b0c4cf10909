import { expect, test } from "bun:test";
import { fitImage, MAX_IMAGE_BYTES } from "../../src/base/image.ts";
import { noiseBitmap, noiseJpeg, noisePng } from "../support/pictures.ts";

const metadata = ({ bytes }) => new Bun.Image(bytes).metadata();

test("an image that fits is left as it is, and typed by its content", async () => {
  const bytes = await noiseJpeg(40, 30);
  const fitted = await fitImage(bytes);
  expect(fitted.mime).toBe("image/jpeg");
  expect(fitted.bytes).toBe(bytes);
});

test("a heavy image comes back under the limit", async () => {
  const fitted = await fitImage(await noisePng(1200, 1200));
  expect(fitted.bytes.length).toBeLessThan(MAX_IMAGE_BYTES);
  expect(await metadata(fitted)).toEqual({ format: "jpeg", width: 1200, height: 1200 });
});

test("a very long image keeps its proportions", async () => {
  expect(await metadata(await fitImage(await noisePng(40, 8192)))).toEqual({ format: "png", width: 10, height: 2048 });
});

test("a format that models refuse is converted", async () => {
  expect((await fitImage(noiseBitmap(8, 8))).mime).toBe("image/png");
});

test("what is no image gives nothing", async () => {
  expect(await fitImage(Buffer.from("%PDF-1.7"))).toBeUndefined();
  expect(await fitImage(new Uint8Array())).toBeUndefined();
});
