// Office's XML, with names stripped of their prefixes, which each program chooses for itself.
import { Parser } from "htmlparser2";

export interface Element {
  name: string;
  /** By their full names, since `id` and `r:id` can stand side by side. */
  attributes: Record<string, string | undefined>;
  children: Element[];
  text: string;
}

/**
 * The root element. Each element that `take` returns true for is left out of the tree once it is whole,
 * so a sheet's rows never have to be in memory together.
 */
export function parseXml(xml: string, take?: (element: Element) => boolean): Element {
  const top: Element = { name: "", attributes: {}, children: [], text: "" };
  const open = [top];
  let isEnded = false;
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        open.push({ name: name.slice(name.indexOf(":") + 1), attributes, children: [], text: "" });
      },
      ontext(text) {
        (open.at(-1) ?? top).text += text;
      },
      onclosetag() {
        const element = open.pop();
        // A fallback repeats what stands beside it, for older programs.
        if (element && !isEnded && element.name !== "Fallback" && !take?.(element)) open.at(-1)?.children.push(element);
      },
    },
    { xmlMode: true },
  );
  parser.write(xml);
  // What the parser closes from here on, the file left open.
  isEnded = true;
  parser.end();
  const [root] = top.children;
  if (!root) throw new Error("a part of it is cut short");
  return root;
}

/** The outermost elements of these names under `element`, in order. */
export function all(element: Element | undefined, ...names: string[]): Element[] {
  return element?.children.flatMap((child) => (names.includes(child.name) ? child : all(child, ...names))) ?? [];
}

export function first(element: Element | undefined, name: string): Element | undefined {
  return all(element, name)[0];
}

/** The id by which an element points to another part. */
export function linkId({ attributes }: Element): string | undefined {
  return Object.entries(attributes).find(([name]) => name.endsWith(":id"))?.[1];
}

/** The text of runs, with a line for each paragraph. */
export function wordsOf(element: Element | undefined): string {
  const spell = ({ name, text, children }: Element): string => {
    if (name === "t") return text;
    if (name === "br") return "\n";
    if (name === "tab") return " ";
    // Japanese text comes with its pronunciation, which is not shown.
    if (name === "rPh") return "";
    return children.map(spell).join("") + (name === "p" ? "\n" : "");
  };
  return element ? spell(element).trim() : "";
}
