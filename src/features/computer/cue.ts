import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  file, files, folder*, directory, workspace, sandbox, your computer, python, pandas, numpy, matplotlib, script,
  run this, run a, run the code, execute, compute, crunch, chart*, plot*, graph, graphs, histogram, pie of, heatmap,
  diagram, visuali*, draw, spreadsheet*, excel, dataset, simulat*, regression, qr, resize, crop, rotate, merge,
  compress, unzip, convert this, convert it, convert the, send me the, send me that, send it, save it, save this,
  save that, document, slides, image, picture, photo, download*, csv, tsv, xlsx, xls, docx, pptx, pdf, pdfs, txt,
  md, json, yaml, yml, toml, xml, html, py, zip, png, jpg, jpeg, svg, gif, mp #, attached application,
  attached text, attached video,

  archivo*, arquivo*, fichier*, datei*, bestand*, plik*, dosya*, grafic*, grafik*, graphique*, diagramm*, wykres*,
  файл*, график*, फ़ाइल, ملف*, 文件, 图表, ファイル, グラフ, 파일*
`);
