// The documents in files/ were written by LibreOffice, and the photo by libheif.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { convert } from "../../src/base/documents/convert.ts";
import { layOut } from "../../src/base/documents/layout.ts";
import { installation } from "../support/binary.ts";
import { missing } from "../support/cleanup.ts";
import { docx, drawnPdf, pdf, xlsx } from "../support/documents.ts";
import { call } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const file = (name) => readFileSync(`${import.meta.dir}/files/${name}`);
const read = (bytes) => convert({ bytes });
const SHIFT_JIS = Buffer.from("96bc914f2c8be08a7a0d0a936392862c313230300d0a", "hex");

test("a docx keeps its table, link, header, footer, footnote and comment, and says what is missing", async () => {
  const text = await read(file("statement.docx"));
  expect(text).toStartWith(
    "[Missing from this text: pictures.]\n\n[Page header: Account 42]\n\n[Page footer: Keep this copy]",
  );
  expect(text).toContain("<sup>[1]</sup> under [our terms](https://bank.test/terms) today.<sup>[Comment 1]</sup>");
  expect(text).toContain("| 4 Jan | Refund |  | 250.00 |");
  expect(text).toMatch(/Two pounds a month.*Check this/s);
});

test("a docx's formulas, tracked changes and numbering are not lost silently", async () => {
  const numbered = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>';
  const text = await read(docx(`<w:p>${numbered}<m:oMath><m:f/></m:oMath><w:del w:id="1"/></w:p>`));
  expect(text).toMatch(/deleted by tracked changes, the document's own numbering.*a formula is missing here/s);
});

test("a workbook gives every sheet, with values as they are shown", async () => {
  const text = await read(file("budget.xlsx"));
  expect(text).toContain(
    "| 2 | 2026-02-01 | 25% | £1,200.50 | 2401 |\n| 3 |  |  | a\\|b |  |\n\n[Comment at C3: Ask again]",
  );
  expect(text).toEndWith('--- Sheet "日本" ---\n\n| Row | A |\n| --- | --- |\n| 1 | 給与 |');
  expect(await read(xlsx('<row r="7" hidden="1"><c r="AB7"><f>A1*2</f></c></row>'))).toEndWith(
    "| Row | AB |\n| --- | --- |\n| 7 (hidden) | =A1*2 [not calculated] |",
  );
});

test("any cell's text is read back", () =>
  fc.assert(
    fc.asyncProperty(fc.stringMatching(/^[a-z<>&"'é]{1,12}$/), async (word) => {
      const cell = `<x:c t="inlineStr"><x:is><x:t>${Bun.escapeHTML(word)}</x:t></x:is></x:c>`;
      expect(await read(xlsx(`<x:row>${cell}</x:row>`))).toEndWith(`| 1 | ${word} |`);
    }),
    { seed: 20, numRuns: 30 },
  ));

test("slides come with their tables and notes", async () => {
  expect((await read(file("talk.pptx"))).split("\n\n")).toEqual([
    "--- Slide 1 ---",
    "Owls",
    "[Speaker's notes: Speak slowly]",
    "--- Slide 2 ---",
    "[Missing from this text: pictures.]",
    "| Owl | Span |\n| --- | --- |\n| Barn | 90 cm |",
  ]);
});

test("a PDF statement keeps its columns and links, and two columns of prose are read in turn", async () => {
  const text = await read(file("statement.pdf"));
  const place = (row, cell) =>
    text
      .split("\n")
      .find((line) => line.startsWith(row))
      .indexOf(cell);
  expect(place("3 Jan", "250.00")).toBe(place("Date", "Paid out"));
  expect(place("4 Jan", "250.00")).toBe(place("Date", "Paid in"));
  expect(text).toContain('[Link at "our terms": https://bank.test/terms]');
  expect(text.match(/(?<=word)\d+/g).map(Number)).toEqual([...Array(60).keys()]);
  expect(await read(pdf("Words", ""))).toEndWith("[This page has no text; it may be a scan.]");
});

test("a page's layout loses and repeats no piece, wherever they lie", () => {
  const place = fc.record({ left: fc.nat(300), y: fc.nat(60), size: fc.integer({ min: 0, max: 20 }) });
  const keepsAll = (places) => {
    const pieces = places.map((at, index) => ({ ...at, right: at.left + 20, text: `(${index})` }));
    expect((layOut(pieces).match(/\(\d+\)/g) ?? []).sort()).toEqual(pieces.map(({ text }) => text).sort());
  };
  return fc.assert(fc.property(fc.array(place, { maxLength: 40 }), keepsAll), { seed: 20 });
});

test("an undeclared encoding is detected and called a guess, unless it is UTF-8", async () => {
  expect(await read(SHIFT_JIS)).toMatch(/^\[The encoding is a guess: shift_jis.*\]\n名前,金額\r\n田中,1200\r\n$/);
  const statement = "Date,Description,Amount\r\n03/01/2026,Groceries,£12.50\r\n04/01/2026,Rent payment,£800.00\r\n";
  expect(await read(Buffer.from(statement, "latin1"))).toEndWith(`]\n${statement}`);
  for (const text of ["", "it is £2", "\x1b[31mred é\x1b[0m", `${"a,b\n".repeat(60_000)}é`])
    expect(await read(Buffer.from(text))).toBe(text);
});

test.each([
  ["Café crème,3€", "436166e9206372e86d652c3380"],
  ["Müller;Straße", "4dfc6c6c65723b53747261df65"],
  ["姓名,金额", "d0d5c3fb2cbdf0b6ee"],
  ["姓名,金額", "a96da6572caaf7c342"],
  ["이름,금액", "c0ccb8a72cb1ddbed7"],
  ["Имя,Сумма", "c8ecff2cd1f3ecece0"],
  ["Jméno,Částka,Dvořák\n".repeat(5), "4a6de96e6f2cc8e173746b612c44766ff8e16b0a".repeat(5)],
])("the short file %j is read in its own encoding", async (text, hex) => {
  expect(await read(Buffer.from(hex, "hex"))).toEndWith(`]\n${text}`);
});

test("a PDF's drawn chart is said to be missing, but not a table's rules or a clipping path", async () => {
  const drawn = (commands) => read(drawnPdf([`BT /F 12 Tf 20 100 Td (Sales) Tj ET ${commands}`]));
  for (const chart of ["0 0 m 50 60 l S", "0 0 m 10 20 30 40 50 60 c f"])
    expect(await drawn(chart)).toStartWith("[Missing from this text: drawings");
  expect(await drawn("0 0 50 50 re f 0 0 m 90 0 l S 0 0 m 50 60 l 0 60 l W n")).toBe("--- PDF page 1 ---\nSales");
});

test("what cannot be read is refused with its cause", async () => {
  const encrypted = Buffer.concat([file("budget.xls"), Buffer.from("EncryptedPackage", "utf16le")]);
  const understated = xlsx(" ".repeat(100_000));
  understated.writeUInt32LE(500, understated.lastIndexOf("PK\x01\x02") + 24);
  const diagonal = Array.from({ length: 4000 }, () => "<c><v>1</v></c>");
  for (const [bytes, cause] of [
    [file("locked.pdf"), "encrypted with a password"],
    [encrypted, "encrypted with a password"],
    [file("budget.xls"), "old Office format"],
    [file("statement.docx").subarray(0, 4000), "damaged or incomplete"],
    [understated, "damaged or incomplete"],
    [docx(" ".repeat(51 * 2 ** 20)), "unpacks to 52 MB"],
    [xlsx(`<row>${diagonal.join("")}</row><row>${diagonal.join("</row><row>")}</row>`), "over 25 million"],
    [pdf(...Array(2001).fill("a")), "2001 pages"],
  ])
    await expect(read(bytes)).rejects.toThrow(cause);
});

async function send({ api }, name, bytes) {
  const session = await api.newSession();
  const body = { text: "Here.", files: [{ name, mime: "application/octet-stream", data: bytes.toBase64() }] };
  expect((await api.post(`/sessions/${session}/inputs`, body)).status).toBe(202);
  const isReply = ({ role, content, text }) => role === "assistant" && (content || text);
  await until(async () => (await api.messages(session)).some(isReply), "the reply");
  return session;
}

test("the binary reads each kind of attachment with no sandbox, and says that it cannot see a HEIC photo", async () => {
  const { serve, model } = installation({ env: { PATH: "/nowhere" } });
  const server = await serve();
  for (const [bytes, words] of [
    [file("statement.docx"), "| Paid out | Paid in |"],
    [file("statement.pdf"), "our terms"],
    [file("budget.xlsx"), "£1,200.50"],
    [file("talk.pptx"), "Speak slowly"],
    [SHIFT_JIS, "田中"],
  ]) {
    model.script(({ text }) => call("web_fetch", { url: /attachment:[\w-]+/.exec(text)[0] }));
    await send(server, "file", bytes);
    expect(model.last.last.content).toContain(words);
  }
  const session = await send(server, "IMG_1.HEIC", file("photo.heic"));
  expect(model.last.text).toMatch(/cannot see IMG_1.HEIC.*ask for a JPEG/);
  const timeline = JSON.stringify((await server.api.get(`/sessions/${session}/timeline`)).body);
  expect(timeline).toMatch(/"notice".*I cannot see IMG_1.HEIC.*Please send a JPEG/);
});

test("a short text file in any encoding comes with its message, with no tool call", async () => {
  const { serve, model } = installation();
  const server = await serve();
  for (const bytes of [SHIFT_JIS, Buffer.from("\ufeff名前,金額\r\n田中,1200\r\n", "utf16le")]) {
    await send(server, "pay.csv", bytes);
    expect(model.last.text).toContain("田中,1200");
  }
});

test.skipIf(missing("heif-convert"))("a HEIC photo is converted where the converter is installed", async () => {
  const { serve, model } = installation({ env: { PATH: process.env.PATH } });
  await send(await serve(), "IMG_1.HEIC", file("photo.heic"));
  expect(JSON.stringify(model.last.messages)).toContain("data:image/jpeg;base64,");
  expect(model.last.text).not.toContain("cannot see");
});
