// A server's result as the model reads it. Nothing in it is dropped without a word.
import * as v from "valibot";
import { fitImage } from "../../base/image.ts";
import { isRecord, tryJson } from "../../base/parse.ts";
import type { FileData } from "../../store/blobs.ts";

const MAX_IMAGES = 4;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|javascript)\b/;

const maybe = v.nullish(v.string());
const Resource = v.object({ uri: v.string(), mimeType: maybe, text: maybe, blob: maybe });
const Block = v.variant("type", [
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({ type: v.picklist(["image", "audio"]), data: v.string(), mimeType: maybe }),
  v.object({ type: v.literal("resource"), resource: Resource }),
  v.object({ type: v.literal("resource_link"), uri: v.string(), name: maybe, description: maybe }),
]);

async function renderBytes(base64: string, mime: string | null | undefined, images: FileData[]): Promise<string> {
  const bytes = Buffer.from(base64, "base64");
  if (TEXT_TYPE.test(mime ?? "")) return bytes.toString();
  if (images.length >= MAX_IMAGES && mime?.startsWith("image/"))
    return `[An image is left out: a result shows at most ${MAX_IMAGES}]`;
  const image = images.length < MAX_IMAGES ? await fitImage(bytes) : undefined;
  if (!image) return `[${bytes.length} bytes of ${mime ?? "data"}, which cannot be shown]`;
  images.push({ name: `image ${images.length + 1}`, ...image });
  return `[Image ${images.length}, shown below]`;
}

async function renderBlock(written: unknown, images: FileData[]): Promise<string> {
  const { success, output: block } = v.safeParse(Block, written);
  if (!success) return JSON.stringify(written);
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[Resource ${[block.uri, block.name, block.description].filter(Boolean).join(": ")}]`;
    case "resource": {
      const { uri, mimeType, text, blob } = block.resource;
      return `[Resource ${uri}]\n${text ?? (await renderBytes(blob ?? "", mimeType, images))}`;
    }
    default:
      return renderBytes(block.data, block.mimeType, images);
  }
}

/** Most servers send the structured result as text too, whole or as its only value. */
function addsNothing(structured: unknown, blocks: readonly unknown[], texts: readonly string[]): boolean {
  const values = isRecord(structured) ? Object.values(structured) : [];
  const forms = values.length === 1 ? [structured, ...values] : [structured];
  const known = [blocks, ...texts, ...texts.map(tryJson)];
  return forms.some((form) => known.some((seen) => Bun.deepEquals(form, seen)));
}

/** Takes the answer to `tools/call`, `resources/read` or `resources/list`. */
export async function renderResult(result: Record<string, unknown>): Promise<{ text: string; images: FileData[] }> {
  const { content, contents, structuredContent, isError: _, _meta, ...rest } = result;
  const resources = [contents ?? []].flat().map((resource) => ({ type: "resource", resource }));
  const blocks = [content ?? [], resources].flat();
  const images: FileData[] = [];
  const texts: string[] = [];
  for (const block of blocks) texts.push(await renderBlock(block, images));
  const structured = structuredContent ?? (Object.keys(rest).length > 0 ? rest : undefined);
  if (structured !== undefined && !addsNothing(structured, blocks, texts)) texts.push(JSON.stringify(structured));
  return { text: texts.join("\n"), images };
}
