// An Excel workbook as one table for each sheet, with row numbers and column letters, and values as the sheet shows them.
import { format, isDateFormat } from "numfmt";
import { invalid } from "../../errors.ts";
import { MAX_TEXT_LENGTH, missingNote, TOO_MUCH_TEXT } from "../document.ts";
import type { Archive } from "./archive.ts";
import { missingFrom } from "./missing.ts";
import { tableHead, tableRow } from "./table.ts";
import { all, type Element, first, linkId, wordsOf } from "./xml.ts";

/** The formats that a file names only by number. Those of money take their symbol from the reader's country. */
const BUILT_IN: Array<[RegExp, string]> = [
  [/^1$/, "0"],
  [/^2$/, "0.00"],
  [/^(3|5|6|37|38|41|42)$/, "#,##0"],
  [/^(4|7|8|39|40|43|44)$/, "#,##0.00"],
  [/^9$/, "0%"],
  [/^10$/, "0.00%"],
  [/^(1[4-7]|2[7-9]|3[0146]|5[0-8])$/, "yyyy-mm-dd"],
  [/^(1[89]|2[01]|3[235]|4[57])$/, "hh:mm:ss"],
  [/^22$/, "yyyy-mm-dd hh:mm"],
  [/^46$/, "[h]:mm:ss"],
];
/** Workbooks from old Macs count days from 1904. */
const DAYS_TO_1904 = 1462;

type Show = (value: number) => string;

/** 01/02/24 means two different days, so every date is written one way. */
function shower(pattern: string, epoch: number): Show {
  if (/^general$|^@$/i.test(pattern)) return (value) => String(Number(value.toPrecision(15)));
  const codes = pattern.replace(/"[^"]*"|\[[^\]]*\]|\\./g, "");
  if (!isDateFormat(pattern) || !/[dy]/i.test(codes))
    return (value) => format(pattern, value, { throws: false, invalid: String(value), nbsp: false }).trim();
  const plain = /h/i.test(codes) ? "yyyy-mm-dd hh:mm:ss" : "yyyy-mm-dd";
  return (value) => format(plain, value + epoch);
}

function columnNumber(address: string): number {
  let number = 0;
  for (const letter of /^[A-Z]{0,3}/.exec(address)?.[0] ?? "") number = number * 26 + letter.charCodeAt(0) - 64;
  return number;
}

function columnLetters(number: number): string {
  if (number === 0) return "";
  return columnLetters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26));
}

function isSet(flag: string | undefined): boolean {
  return flag === "1" || flag === "true";
}

/** Excel writes a character that XML cannot hold as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

class Workbook {
  readonly #strings: string[] = [];
  readonly #styles: Show[];
  readonly #general = shower("General", 0);
  /** A small file can repeat one long string, or spread few cells over a huge table. */
  #room = MAX_TEXT_LENGTH;

  constructor(
    private readonly archive: Archive,
    path: string,
    epoch: number,
  ) {
    for (const { target } of archive.links(path).filter(({ kind }) => kind === "sharedStrings"))
      archive.xml(target, (element) => element.name === "si" && this.#strings.push(unescaped(wordsOf(element))) > 0);
    const [styles] = archive.linked(path, "styles");
    const own = new Map(all(first(styles, "numFmts"), "numFmt").map(({ attributes: a }) => [a.numFmtId, a.formatCode]));
    this.#styles = all(first(styles, "cellXfs"), "xf").map(({ attributes: { numFmtId = "0" } }) =>
      shower(own.get(numFmtId) ?? BUILT_IN.find(([ids]) => ids.test(numFmtId))?.[1] ?? "General", epoch),
    );
  }

  #value(cell: Element): string {
    const { t: type = "n", s: style = "0" } = cell.attributes;
    const child = (wanted: string): Element | undefined => cell.children.find(({ name }) => name === wanted);
    if (type === "inlineStr") return unescaped(wordsOf(cell));
    const stored = child("v")?.text ?? "";
    if (stored === "") return child("f") && type !== "str" ? `=${child("f")?.text} [not calculated]` : "";
    if (type === "s") return this.#strings[Number(stored)] ?? "";
    if (type === "b") return isSet(stored) ? "TRUE" : "FALSE";
    return type === "n" ? (this.#styles[Number(style)] ?? this.#general)(Number(stored)) : stored;
  }

  #spend(length: number): void {
    this.#room -= length;
    if (this.#room < 0) throw invalid(TOO_MUCH_TEXT);
  }

  /** Empty rows and columns are left out. */
  #table(path: string): { table: string; rest: Element } {
    const rows: Array<{ label: string; cells: string[] }> = [];
    const used = new Set<number>();
    let number = 0;
    const rest = this.archive.xml(path, ({ name, attributes, children }) => {
      if (name !== "row") return false;
      number = Number(attributes.r ?? number + 1);
      const cells: string[] = [];
      let column = 0;
      for (const cell of children) {
        column = columnNumber(cell.attributes.r ?? "") || column + 1;
        const value = this.#value(cell);
        if (value === "") continue;
        this.#spend(value.length);
        cells[column] = value;
        used.add(column);
      }
      if (cells.length > 0) rows.push({ label: `${number}${isSet(attributes.hidden) ? " (hidden)" : ""}`, cells });
      return true;
    });
    this.#spend(rows.length * used.size * " | ".length);
    const columns = [...used].sort((a, b) => a - b);
    const hidden = all(rest, "col").filter(({ attributes }) => isSet(attributes.hidden));
    const heads = columns.map((column) => {
      const isHidden = hidden.some(({ attributes: { min, max } }) => Number(min) <= column && column <= Number(max));
      return columnLetters(column) + (isHidden ? " (hidden)" : "");
    });
    const lines = rows.map(({ label, cells }) => tableRow([label, ...columns.map((column) => cells[column] ?? "")]));
    return { table: rows.length > 0 ? [tableHead(["Row", ...heads]), ...lines].join("\n") : "[No cells.]", rest };
  }

  sheet(path: string): string[] {
    const { archive } = this;
    const { table, rest } = this.#table(path);
    const targets = archive.targets(path);
    const note = (label: string, text: string | undefined): string[] => (text ? [`[${label}: ${text}]`] : []);
    const within = (kind: string, name: string): Element[] =>
      archive.linked(path, kind).flatMap((part) => all(part, name));
    const notes = [
      ...note(
        "Merged cells",
        all(rest, "mergeCell")
          .map(({ attributes }) => attributes.ref)
          .join(", "),
      ),
      ...all(rest, "hyperlink").flatMap((link) => note(`Link at ${link.attributes.ref}`, targets.get(linkId(link)))),
      ...within("comments", "comment").flatMap((item) => note(`Comment at ${item.attributes.ref}`, wordsOf(item))),
      ...within("drawing", "txBody").flatMap((box) => note("Text box", wordsOf(box))),
    ];
    return [missingNote(missingFrom(archive, path)), table, notes.join("\n")];
  }
}

export function sheetsText(archive: Archive, path: string): string[] {
  const root = archive.xml(path);
  const workbook = new Workbook(
    archive,
    path,
    isSet(first(root, "workbookPr")?.attributes.date1904) ? DAYS_TO_1904 : 0,
  );
  const targets = archive.targets(path);
  return all(root, "sheet").flatMap((sheet) => {
    const { name, state = "visible" } = sheet.attributes;
    const title = `--- Sheet "${name}"${state === "visible" ? "" : " (hidden)"} ---`;
    return [title, ...workbook.sheet(targets.get(linkId(sheet)) ?? "")];
  });
}
