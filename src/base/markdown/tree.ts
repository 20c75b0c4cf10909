// What a reply says, in the form that every channel shows in its own way. No text in it is markup.

export interface Formula {
  type: "formula";
  tex: string;
  /** It was written to stand on a line of its own. */
  isDisplayed: boolean;
  /** With its delimiters. */
  written: string;
}

export interface Link {
  type: "link";
  /** Any address that the model wrote, whatever its scheme. */
  href: string;
  isImage: boolean;
  children: Inline[];
}

/** A line break is a "\n" in a string. */
export type Inline =
  string | { type: "strong" | "em" | "del"; children: Inline[] } | { type: "code"; text: string } | Link | Formula;

export interface Item {
  /** The number to show, in a numbered list. */
  number: number | undefined;
  /** Set for a task. */
  checked: boolean | undefined;
  children: Block[];
}

export interface Table {
  type: "table";
  align: Array<"left" | "center" | "right" | undefined>;
  /** The first is the header. Each has one cell for each column. */
  rows: Inline[][][];
}

export type Block =
  | { type: "paragraph"; children: Inline[] }
  | { type: "heading"; level: number; children: Inline[] }
  | { type: "quote"; children: Block[] }
  | { type: "list"; items: Item[] }
  | { type: "pre"; text: string; language: string | undefined }
  | { type: "rule" }
  | Table;
