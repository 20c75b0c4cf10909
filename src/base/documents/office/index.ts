// Word, Excel and PowerPoint files as text. What a file is comes from its content, never from its name.
import { AthenaError, invalid, messageOf } from "../../errors.ts";
import { Archive } from "./archive.ts";

async function blocksOf(archive: Archive): Promise<string[]> {
  const path = archive.links("").find(({ kind }) => kind === "officeDocument")?.target ?? "";
  if (path.startsWith("word/")) return (await import("./word.ts")).wordText(archive, path);
  if (/^xl\/.*xml$/.test(path)) return (await import("./sheets.ts")).sheetsText(archive, path);
  if (path.startsWith("ppt/")) return (await import("./slides.ts")).slidesText(archive, path);
  throw invalid("this file is not in a format that can be read. A copy saved as docx, xlsx, pptx or PDF can be.");
}

export async function officeText(bytes: Uint8Array): Promise<string> {
  try {
    const blocks = await blocksOf(new Archive(bytes));
    return blocks.filter(Boolean).join("\n\n") || "[This document holds no text.]";
  } catch (error) {
    if (error instanceof AthenaError) throw error;
    throw invalid(`this file is damaged or incomplete (${messageOf(error)}).`);
  }
}
