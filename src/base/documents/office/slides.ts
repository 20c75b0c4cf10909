// A PowerPoint presentation as text: each slide's words and tables, its speaker's notes and its comments.

import { missingNote } from "../document.ts";
import type { Archive } from "./archive.ts";
import { missingFrom } from "./missing.ts";
import { tableHead, tableRow } from "./table.ts";
import { all, type Element, first, linkId, wordsOf } from "./xml.ts";

type Targets = ReturnType<Archive["targets"]>;

function runText(run: Element, targets: Targets): string {
  if (run.name === "br") return "\n";
  if (run.name === "oMath") return "[a formula is missing here]";
  const { baseline = "0", strike = "noStrike" } = first(run, "rPr")?.attributes ?? {};
  const raised = Number.parseFloat(baseline);
  const tag = strike === "noStrike" ? raised !== 0 && (raised > 0 ? "sup" : "sub") : "s";
  const text = first(run, "t")?.text ?? "";
  const marked = tag ? `<${tag}>${text}</${tag}>` : text;
  const link = first(run, "hlinkClick");
  const address = link && targets.get(linkId(link));
  return address ? `[${marked}](${address})` : marked;
}

function paragraphs(element: Element, targets: Targets): string {
  const lines = all(element, "p").map((paragraph) => {
    const level = Math.min(8, Math.abs(Number(first(paragraph, "pPr")?.attributes.lvl ?? 0)));
    const runs = all(paragraph, "r", "fld", "br", "oMath").map((run) => runText(run, targets));
    return "  ".repeat(level) + runs.join("");
  });
  return lines.join("\n").trimEnd();
}

function shapeText(shape: Element, targets: Targets): string {
  if (shape.name !== "tbl") return paragraphs(shape, targets);
  const rows = all(shape, "tr").map((row) => all(row, "tc").map((cell) => paragraphs(cell, targets)));
  return rows.map((cells, index) => (index === 0 ? tableHead(cells) : tableRow(cells))).join("\n");
}

function slideText(archive: Archive, path: string, number: number): string[] {
  const slide = archive.xml(path);
  const targets = archive.targets(path);
  // A page of notes also holds the slide's number and a picture of it.
  const notes = archive
    .linked(path, "notesSlide")
    .flatMap((page) => all(page, "sp"))
    .filter((shape) => (first(shape, "ph")?.attributes.type ?? "body") === "body");
  const comments = archive.linked(path, "comments").flatMap((list) => all(list, "text", "txBody"));
  const labelled = (label: string, texts: string[]): string[] =>
    texts.filter(Boolean).map((text) => `[${label}: ${text}]`);
  return [
    `--- Slide ${number}${/^(0|false)$/.test(slide.attributes.show ?? "") ? " (hidden)" : ""} ---`,
    missingNote(missingFrom(archive, path)),
    ...all(slide, "txBody", "tbl").map((shape) => shapeText(shape, targets)),
    ...labelled("Speaker's notes", notes.map(wordsOf)),
    ...labelled(
      "Comment",
      comments.map((comment) => wordsOf(comment) || comment.text.trim()),
    ),
  ];
}

export function slidesText(archive: Archive, path: string): string[] {
  const targets = archive.targets(path);
  // The names of the slides' files say nothing of their order.
  const slides = all(first(archive.xml(path), "sldIdLst"), "sldId");
  return slides.flatMap((slide, index) => slideText(archive, targets.get(linkId(slide)) ?? "", index + 1));
}
