import { messageOf } from "../../base/errors.ts";
import { type Backend, inSandbox } from "../../sandbox/sandbox.ts";
import type { Finding } from "../feature.ts";

const name = "sandbox";
const NO_PYTHON: Finding = {
  name: "python",
  status: "off",
  detail: "run_code has no python3",
  fix: "sudo apt install python3",
};

/** Starts a real sandbox, and looks for Python in it. */
export async function checkSandbox(backend: Backend): Promise<Finding[]> {
  try {
    const python = await inSandbox(backend, {}, (sandbox) => sandbox.exec(["python3", "--version"]));
    const detail = [`${backend.name} runs commands`, backend.caveat].filter(Boolean).join("; ");
    return [{ name, status: "ok", detail }, ...(python.exitCode === 0 ? [] : [NO_PYTHON])];
  } catch (error) {
    return [{ name, status: "failed", detail: messageOf(error), ...backend.diagnose() }];
  }
}
