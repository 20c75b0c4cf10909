// `${NAME}` in a server's entry, and which of the resulting values must never be shown.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, resolve } from "node:path";
import { invalid } from "../../base/errors.ts";
import { expandHome } from "../../base/files.ts";
import type { Variables } from "../../config.ts";

const SECRET_NAME = /key|token|secret|passw|credential|authorization|cookie/i;
const PUBLIC_NAME = /^(PATH|HOME|USER|LOGNAME|LANG|TZ)$/;
/** Blanking out a shorter value would garble ordinary text. */
const [MIN_LENGTH, MIN_LENGTH_IF_NAMED_SECRET] = [8, 4];

/** Gemini's `$NAME`, only where it cannot be part of a password or a script: alone, after `Bearer`, or opening a path. */
const BARE = /^(Bearer )?\$([A-Z_][A-Z\d_]*)(?=$|\/)/;

/** What an editor's placeholders refer to. */
export interface Surroundings {
  /** The project that the file belongs to. */
  folder: string;
  /** The defaults of VS Code's `inputs`, by id. */
  defaults: ReadonlyMap<string, string | undefined>;
}

export class Expander {
  /** The variables that were asked for. */
  readonly names = new Set<string>();
  readonly #secrets = new Set<string>();

  constructor(
    private readonly variables: Variables,
    private readonly surroundings: Surroundings = { folder: ".", defaults: new Map() },
  ) {}

  /** Longest first, so that no part of one is left showing. */
  get secrets(): string[] {
    return [...this.#secrets].sort((a, b) => b.length - a.length);
  }

  /** A path on this machine is no secret: tools must be able to name it. */
  hide(name: string, value: string): void {
    const shortest = SECRET_NAME.test(name) ? MIN_LENGTH_IF_NAMED_SECRET : MIN_LENGTH;
    const isPublic =
      PUBLIC_NAME.test(name) || /^(true|false)$/i.test(value) || (isAbsolute(value) && existsSync(value));
    if (value.length < shortest || isPublic) return;
    // A server's output is logged a line at a time.
    if (value.includes("\n")) for (const line of value.split("\n")) this.hide("", line.trim());
    for (const form of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])
      this.#secrets.add(form);
  }

  /** The text of a file that an entry names. */
  read(path: string, field: string): string {
    const file = resolve(this.surroundings.folder, expandHome(path));
    if (!existsSync(file)) throw invalid(`${field} needs the file ${file}, which does not exist`);
    return readFileSync(file, "utf8");
  }

  #variable(name: string, fallback: string | undefined, field: string): string {
    this.names.add(name);
    const value = Object.hasOwn(this.variables, name) ? this.variables[name] : undefined;
    if (value !== undefined) this.hide(name, value);
    const result = value ?? fallback;
    if (result === undefined) throw invalid(`${field} needs the variable ${name}, which is not set`);
    return result;
  }

  /** Undefined if `inner`, the text between the braces, is no known form. */
  #valueOf(inner: string, field: string): string | undefined {
    const { folder, defaults } = this.surroundings;
    const places = new Map([
      ["userHome", this.variables.HOME ?? homedir()],
      ["workspaceFolder", folder],
      ["workspaceRoot", folder],
      ["workspaceFolderBasename", basename(folder)],
      ["pathSeparator", "/"],
      ["/", "/"],
    ]);
    if (places.has(inner)) return places.get(inner);
    const [, name, fallback] = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s.exec(inner) ?? [];
    if (name !== undefined) return this.#variable(name, fallback, field);
    const [, kind, rest = ""] = /^(input|file):(.+)$/.exec(inner) ?? [];
    // Nobody is there to be prompted, so the input `api-key` or `apiKey` is the variable API_KEY.
    if (kind === "input") {
      const variable = rest.replace(/(?<=[a-z\d])(?=[A-Z])|\W+/g, "_").toUpperCase();
      return this.#variable(variable, defaults.get(rest), field);
    }
    if (kind === undefined) return undefined;
    const content = this.read(rest, field).trim();
    this.hide("", content);
    return content;
  }

  /** `field` names the place in errors, which quote no value. */
  expand(text: string, field: string): string {
    return text
      .replace(BARE, "$1$${$2}")
      .replace(/\$\$\{|\$\{([^}]*)(\}?)/g, (_match, inner: string | undefined, closing: string) => {
        if (inner === undefined) return "${";
        const value = closing ? this.#valueOf(inner, field) : undefined;
        if (value === undefined)
          throw invalid(
            `${field} has a \${ that starts no \${NAME} or \${NAME:-default}; write $\${ for a literal one`,
          );
        return value;
      });
  }

  /** For `env` and `headers`, where people also paste keys as they are. */
  expandAll(values: Readonly<Record<string, string>>, field: string): Record<string, string> {
    return Object.fromEntries(
      Object.entries(values).map(([name, written]) => {
        const value = this.expand(written, `${field}.${name}`);
        const token = value.trim().replace(/^(Bearer|Basic|Token) /i, "");
        if (SECRET_NAME.test(name) && (token.length >= MIN_LENGTH || value !== written)) this.hide(name, token);
        return [name, value];
      }),
    );
  }
}
