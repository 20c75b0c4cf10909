import { invalid } from "../errors.ts";
import { count, head } from "../text.ts";

/** Pages of at most `maxBytes`, which end at a line's end where one is near. Together they are the text. */
export function paginate(text: string, maxBytes: number): string[] {
  const pages: string[] = [];
  for (let rest = text; rest !== "" || pages.length === 0; ) {
    const fitting = head(rest, maxBytes);
    const lineEnd = fitting.lastIndexOf("\n") + 1;
    const page = fitting.length < rest.length && lineEnd > fitting.length / 2 ? fitting.slice(0, lineEnd) : fitting;
    pages.push(page);
    rest = rest.slice(page.length);
  }
  return pages;
}

/** One page, counted from 1, and its place among the others. */
export function pageOf(pages: readonly string[], number: number): string {
  const page = pages[number - 1];
  if (page === undefined) throw invalid(`it has only ${count(pages.length, "page")}.`);
  return pages.length === 1 ? page : `${page}\n[Page ${number} of ${pages.length}]`;
}
