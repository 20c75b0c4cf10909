import { onTestFinished } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const pending = [];
let outsideTests = false;

async function runPending() {
  const failures = [];
  for (const step of pending.splice(0).reverse()) await Promise.try(step).catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

/** Runs when the test ends, last registered first. */
export function defer(undo) {
  if (pending.length === 0 && !outsideTests) onTestFinished(runPending);
  pending.push(undo);
}

/** Lets a script, such as a benchmark, use these helpers. */
export async function withCleanup(work) {
  outsideTests = true;
  try {
    return await work();
  } finally {
    await runPending();
  }
}

export function tempDir() {
  const path = mkdtempSync(join(tmpdir(), "athena-"));
  defer(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** For `test.skipIf`. A test may skip for a newcomer who lacks a program, but never in CI. */
export function missing(...programs) {
  const absent = programs.filter((program) => !Bun.which(program));
  if (absent.length > 0 && process.env.CI) throw new Error(`CI lacks ${absent.join(", ")}`);
  return absent.length > 0;
}
