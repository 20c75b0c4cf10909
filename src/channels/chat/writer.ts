import type { Entity, Formatted } from "./split.ts";

type Style = Omit<Entity, "offset" | "length">;

const isCode = ({ type }: Style): boolean => type === "code" || type === "pre";

/** Builds text with entities, and only ever in combinations that every messenger keeps. */
export class Writer implements Formatted {
  text = "";
  readonly entities: Entity[] = [];
  readonly #open: Style[] = [];
  readonly #newest = new Map<Style, Entity>();
  #gap = "";
  /** The styles that were open all through the gap, and so cover it. */
  #gapStyles = 0;

  isIn(type: Style["type"]): boolean {
    return this.#open.some((style) => style.type === type);
  }

  /** A style inside its own kind, a quote inside anything and code inside a link add nothing. */
  styled(style: Style, body: () => void): void {
    const isMisplaced = isCode(style) ? this.isIn("text_link") : style.type === "blockquote" && this.#open.length > 0;
    if (isMisplaced || this.isIn(style.type)) return body();
    this.#open.push(style);
    body();
    this.#open.pop();
    this.#gapStyles = Math.min(this.#gapStyles, this.#open.length);
  }

  /** Asks for line breaks before whatever is written next, unless that is the start. */
  gap(breaks: string): void {
    if (this.#gap === "") this.#gapStyles = this.#open.length;
    if (breaks.length > this.#gap.length) this.#gap = breaks;
  }

  write(text: string): void {
    if (text === "") return;
    if (this.#gap !== "" && this.text !== "") this.#append(this.#gap, this.#open.slice(0, this.#gapStyles));
    this.#gap = "";
    // Only a quote may be around code, so other styles stop short of it.
    const inCode = this.#open.some(isCode);
    this.#append(
      text,
      inCode ? this.#open.filter((style) => isCode(style) || style.type === "blockquote") : this.#open,
    );
  }

  #append(text: string, styles: readonly Style[]): void {
    const offset = this.text.length;
    for (const style of styles) {
      let entity = this.#newest.get(style);
      if (!entity || entity.offset + entity.length !== offset) {
        entity = { ...style, offset, length: 0 };
        this.entities.push(entity);
        this.#newest.set(style, entity);
      }
      entity.length += text.length;
    }
    this.text += text;
  }
}
