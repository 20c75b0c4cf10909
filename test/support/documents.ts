import { zipSync } from "fflate";

const JAPANESE_FONT = `<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H/DescendantFonts[<<
  /Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>
  /FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6>>>>]>>`;

/** A small, well-formed PDF with one line of text on each page. It embeds no font. */
export function pdf(...lines) {
  const isJapanese = /\p{sc=Han}/u.test(lines.join());
  const literal = (line) => (isJapanese ? `<${Buffer.from(line, "utf16le").swap16().toHex()}>` : `(${line})`);
  return drawnPdf(
    lines.map((line) => `BT /F 12 Tf 20 100 Td ${literal(line)} Tj ET`),
    isJapanese,
  );
}

/** Takes each page's drawing commands. */
export function drawnPdf(pages, isJapanese = false) {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ")}]>>`,
    isJapanese ? JAPANESE_FONT : "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ...pages.flatMap((content, index) => {
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * index} 0 R>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${body}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF\n`,
  );
}

const SCHEMAS = "http://schemas.openxmlformats.org";

function links(kind, target) {
  const link = `<Relationship Id="a" Type="${SCHEMAS}/officeDocument/2006/relationships/${kind}" Target="${target}"/>`;
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${link}</Relationships>`;
}

function office(main, parts) {
  const all = Object.entries({ "_rels/.rels": links("officeDocument", main), ...parts });
  return Buffer.from(zipSync(Object.fromEntries(all.map(([path, xml]) => [path, Buffer.from(xml)])), { level: 1 }));
}

/** Takes the XML of the body. */
export function docx(body) {
  const xml = `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main" xmlns:m="${SCHEMAS}/officeDocument/2006/math"><w:body>${body}</w:body></w:document>`;
  return office("word/document.xml", { "word/document.xml": xml });
}

/** Takes the XML of one sheet's rows. */
export function xlsx(rows) {
  return office("xl/workbook.xml", {
    "xl/workbook.xml": '<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": links("worksheet", "/xl/sheet.xml"),
    "xl/sheet.xml": `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  });
}
