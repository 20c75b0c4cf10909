export function tableRow(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\r?\n/g, "<br>")).join(" | ")} |`;
}

export function tableHead(cells: readonly string[]): string {
  return `${tableRow(cells)}\n|${" --- |".repeat(cells.length)}`;
}
