// A package index on loopback, for the host's own pip.
import { strToU8, zipSync } from "fflate";
import { systemProgram } from "../../src/sandbox/bubblewrap/paths.ts";
import { localSite, NO_BUBBLEWRAP } from "./sandbox.ts";

export const lacks = (program) => NO_BUBBLEWRAP || !systemProgram(program);

/** Gives pip's flags for an index that holds the package `greeter`, with its file on the host `filesAt`. */
export function pythonIndex(host = "site.test", filesAt = host) {
  const file = "greeter-1.0-py3-none-any.whl";
  const files = {
    "greeter.py": "word = 'hello'\ndef main(): print(word)\n",
    "greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
    "greeter-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeter-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreet = greeter:main\n",
    "greeter-1.0.dist-info/RECORD": "",
  };
  const wheel = zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
  const page = () =>
    new Response(`<!DOCTYPE html><a href="http://${filesAt}:${port}/${file}">${file}</a>`, {
      headers: { "content-type": "text/html" },
    });
  const { port } = localSite((_, { pathname }) => (pathname.endsWith(".whl") ? new Response(wheel) : page()));
  return `--index-url http://${host}:${port} --trusted-host ${host} --trusted-host ${filesAt}`;
}
