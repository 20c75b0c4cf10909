// The tools that read, write, show and send files.
import { basename } from "node:path/posix";
import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import { pageOf, paginate } from "../../base/documents/pages.ts";
import { invalid } from "../../base/errors.ts";
import { described, id, line } from "../../base/fields.ts";
import { fitImage } from "../../base/image.ts";
import { count } from "../../base/text.ts";
import { defineTool, type Tool, type ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import type { Computers } from "../../sandbox/computers.ts";
import { MIB } from "../../sandbox/sandbox.ts";
import { fromSandbox } from "./commands.ts";
import { replaceExactly } from "./edit.ts";

const PAGE_BYTES = 64 * 1024;
const MAX_READ_BYTES = 20 * MIB;
const MAX_EDIT_BYTES = 4 * MIB;
/** The most that a chat channel is asked to deliver. */
const MAX_PHOTO_BYTES = 10 * MIB;
const MAX_FILE_BYTES = 50 * MIB;
/** The first call may have to start a sandbox, which may pull an image. */
const timeoutMs = 5 * MINUTE;

const path = described(line(1024), "Relative to /workspace");
const sending = v.strictObject({ path, caption: v.nullish(v.pipe(v.string(), v.maxLength(1024))) });

function notAnImage(file: string): Error {
  return invalid(`${file} is not a PNG, JPEG, GIF or WebP image.`);
}

export function fileTools(computers: Computers): Tool[] {
  const send = async (args: v.InferOutput<typeof sending>, context: ToolContext, photo: boolean): Promise<string> => {
    const computer = computers.open(context);
    const bytes = await computer.read(args.path, photo ? MAX_PHOTO_BYTES : MAX_FILE_BYTES);
    if (bytes.length === 0) throw invalid(`${args.path} is empty.`);
    if (photo && !(await fitImage(bytes))) throw notAnImage(args.path);
    const name = basename(args.path);
    // The type comes from the name alone: nothing is opened.
    const mime = photo ? `image/${(await new Bun.Image(bytes).metadata()).format}` : Bun.file(`./${name}`).type;
    await context.sendFile({ name, mime, bytes }, { caption: args.caption ?? undefined, photo });
    return computer.withNotes(`Sent ${name} (${bytes.length} bytes).`);
  };

  return [
    defineTool({
      name: "read_file",
      description:
        "Read a text, PDF or Office file on your computer, in pages of 64 KiB. The user does not get it: send_file does that.",
      schema: v.strictObject({ path, page: v.nullish(id, 1) }),
      effect: "read",
      timeoutMs,
      maxResultBytes: PAGE_BYTES + 1024,
      async run(args, context) {
        const computer = computers.open(context);
        const bytes = await computer.read(args.path, MAX_READ_BYTES);
        const text = await (await import("../../base/documents/index.ts")).textOf({ bytes }, context.signal);
        if (text === undefined) throw invalid(`${args.path} is not text. Use view_image or the shell.`);
        const page = pageOf(paginate(text, PAGE_BYTES), args.page);
        return new ToolResult(computer.withNotes(page), fromSandbox(computers, context));
      },
    }),
    defineTool({
      name: "write_file",
      description: "Create or replace a text file in the sandbox. Folders are made as needed.",
      schema: v.strictObject({ path, content: v.string() }),
      effect: "external",
      timeoutMs,
      async run(args, context) {
        const computer = computers.open(context);
        const bytes = Buffer.from(args.content);
        await computer.write(args.path, bytes);
        return computer.withNotes(`Wrote ${count(bytes.length, "byte")}.`);
      },
    }),
    defineTool({
      name: "edit_file",
      description: "Replace exact text in a file. old_text must occur once, unless replace_all is set.",
      schema: v.strictObject({
        path,
        old_text: v.pipe(v.string(), v.minLength(1, "must not be empty")),
        new_text: v.string(),
        replace_all: v.nullish(v.boolean()),
      }),
      effect: "external",
      timeoutMs,
      async run(args, context) {
        const computer = computers.open(context);
        const { bytes, replaced } = replaceExactly(await computer.read(args.path, MAX_EDIT_BYTES), args);
        await computer.write(args.path, bytes);
        return computer.withNotes(`Replaced ${count(replaced, "occurrence")}.`);
      },
    }),
    defineTool({
      name: "view_image",
      description: "Look at a PNG, JPEG, GIF or WebP file in the sandbox.",
      schema: v.strictObject({ path }),
      effect: "read",
      timeoutMs,
      async run(args, context) {
        const computer = computers.open(context);
        const picture = await fitImage(await computer.read(args.path, MAX_READ_BYTES));
        if (!picture) throw notAnImage(args.path);
        const text = computer.withNotes("The image follows. It is not kept after this turn.");
        return new ToolResult(text, {
          images: [{ name: basename(args.path), ...picture }],
          taints: computers.taint.isTainted(context.user.id),
        });
      },
    }),
    defineTool({
      name: "send_photo",
      description: "Send the user an image from the sandbox, up to 10 MB.",
      schema: sending,
      effect: "external",
      timeoutMs,
      run: (args, context) => send(args, context, true),
    }),
    defineTool({
      name: "send_file",
      description: "Send the user a file from your computer, up to 50 MB. Prefer it to a very long reply.",
      schema: sending,
      effect: "external",
      timeoutMs,
      run: (args, context) => send(args, context, false),
    }),
  ];
}
