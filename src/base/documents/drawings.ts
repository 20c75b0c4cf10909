// Whether a PDF page draws anything but the level and upright lines of a table.
import { type getDocumentProxy, getResolvedPDFJS } from "unpdf";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
export type Page = Awaited<ReturnType<Pdf["getPage"]>>;

/** In pdf.js a path is a run of steps, each a code and then its numbers. The codes that are not here are curves. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
/** The mitred corner of a cell's border is shorter than this, in points. */
const MIN_SLANT = 4;

function bends(path: Float32Array): boolean {
  let [x, y] = [0, 0];
  for (let at = 0; at < path.length; at += path[at] === CLOSE ? 1 : 3) {
    const [step, toX = 0, toY = 0] = path.subarray(at, at + 3);
    if (step === CLOSE) continue;
    if (step !== MOVE && step !== LINE) return true;
    if (step === LINE && Math.min(Math.abs(toX - x), Math.abs(toY - y)) >= MIN_SLANT) return true;
    [x, y] = [toX, toY];
  }
  return false;
}

/** Bars alone cannot be told from a table's shading. */
export async function hasDrawing(page: Page): Promise<boolean> {
  const { OPS, AnnotationMode } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList({ annotationMode: AnnotationMode.DISABLE });
  return fnArray.some((operator, index) => {
    if (operator !== OPS.constructPath) return false;
    const [paint, [path]]: [number, unknown[]] = argsArray[index];
    return paint !== OPS.endPath && path instanceof Float32Array && bends(path);
  });
}
