// What reading a large document costs the binary: a whole turn that fetches it, and the server's peak memory.
import { installation } from "../../../test/support/binary.ts";
import { docx, drawnPdf, xlsx } from "../../../test/support/documents.ts";
import { call } from "../../../test/support/fake-model.ts";
import { localSite, SANDBOX_ENV } from "../../../test/support/sandbox.ts";
import { type Measurement, residentMiB, type Suite, timings } from "../measure.ts";

const LINE = "Owls hunt at night, and their feathers make almost no sound, so mice never hear them.";
const times = (amount: number, make: (index: number) => string): string[] =>
  Array.from({ length: amount }, (_, index) => make(index));

const PDF_PAGE = times(45, (line) => `BT /F 11 Tf 50 ${800 - 16 * line} Td (${LINE}) Tj ET`).join("\n");
const RUN = `<w:r><w:rPr><w:sz w:val="22"/></w:rPr><w:t xml:space="preserve">${LINE} </w:t></w:r>`;
const WORD_PAGE = `<w:p>${RUN.repeat(5)}</w:p>`.repeat(8);

function sheetRow(row: number): string {
  const cells = times(10, (column) => {
    const at = `r="${"ABCDEFGHIJ"[column]}${row + 1}"`;
    return column % 2 ? `<c ${at}><v>${row * 1.25}</v></c>` : `<c ${at} t="inlineStr"><is><t>Owl ${row}</t></is></c>`;
  });
  return `<row r="${row + 1}">${cells.join("")}</row>`;
}

const DOCUMENTS: Record<string, (scale: number) => Uint8Array> = {
  "100-page PDF": (scale) => drawnPdf(times(100 * scale, () => PDF_PAGE)),
  "100-page docx": (scale) => docx(WORD_PAGE.repeat(100 * scale)),
  "sheet of 200,000 cells": (scale) => xlsx(times(20_000 * scale, sheetRow).join("")),
};

/** On a new server, so that the peak is this document's. */
async function cost(bytes: Uint8Array): Promise<{ ms: number; mb: number; refusal?: string }> {
  const { serve, model } = installation({ env: { ...SANDBOX_ENV, ATHENA_SANDBOX: "off" } });
  const [server, site] = [await serve(), localSite(() => new Response(bytes))];
  const session = await server.api.newSession();
  model.script(call("web_fetch", { url: site.url }));
  const [ms = Number.NaN] = await timings(1, () => server.api.say(session, `Read ${site.url}`));
  const mb = (residentMiB(server.child.pid, "VmHWM") * 2 ** 20) / 1e6;
  await server.kill();
  const result: string = model.last.last.content;
  if (result.includes("[Page 1 of")) return { ms, mb };
  const refusal = /Error: (.*limit.*)/.exec(result)?.[1];
  if (!refusal) throw new Error(`the document was not read: ${result}`);
  return { ms, mb, refusal };
}

export const measure: Suite = async () => {
  const measurements: Measurement[] = [];
  for (const [name, make] of Object.entries(DOCUMENTS)) {
    const [once, tenfold] = [await cost(make(1)), await cost(make(10))];
    if (once.refusal) throw new Error(`the ${name} was refused: ${once.refusal}`);
    const note = tenfold.refusal && `refused: ${tenfold.refusal}`;
    measurements.push(
      { name: `${name}, time`, value: once.ms, unit: "ms", atMost: 2000 },
      { name: `${name}, peak memory`, value: once.mb, unit: "MB", atMost: 300 },
      { name: "  ten times as much, time", value: tenfold.ms / once.ms, unit: "times", atMost: 12, note },
      { name: "  ten times as much, peak memory", value: tenfold.mb / once.mb, unit: "times", atMost: 12 },
    );
  }
  return measurements;
};
