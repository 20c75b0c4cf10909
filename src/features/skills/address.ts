// Which skill on GitHub is meant, from whatever the user pasted.
import { invalid } from "../../base/errors.ts";
import { isManifest, isPlainPath } from "./skill.ts";

export interface Request {
  repo: string;
  path?: string | null | undefined;
  ref?: string | null | undefined;
}

/** A branch's name may have slashes, so in a page's address it cannot be told from the folder: `refAndPath` holds both. */
export type Address = { repo: string } & ({ ref: string; path: string } | { refAndPath: string; path: string });

const REPO = /^[\w-]{1,100}\/(?!\.+$)[\w.-]{1,100}$/;
const HOST = /^(?:(?:https?:\/\/)?(?:www\.)?(github\.com|raw\.githubusercontent\.com)\/|git@github\.com:)/i;

function plain(path: string, label: string): string {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  const joined = (isManifest(parts.at(-1) ?? "") ? parts.slice(0, -1) : parts).join("/");
  if (joined !== "" && !isPlainPath(joined)) throw invalid(`${label} must not hold "..", \\ or control characters`);
  return joined;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalid("repo has a % that starts no escape");
  }
}

export function parseAddress(request: Request): Address {
  const pasted = request.repo
    .trim()
    .replace(/^<|>$/g, "")
    .replace(/[?#].*/s, "");
  const [owner, name = "", ...rest] = decoded(pasted.replace(HOST, "")).split("/");
  const repo = `${owner}/${name.replace(/\.git$/, "")}`;
  if (!REPO.test(repo)) throw invalid("repo must be owner/name or an address on github.com");
  const ref = plain(request.ref?.trim() ?? "", "ref");
  const path = plain(request.path?.trim() ?? "", "path");
  const isRaw = /^raw/i.test(HOST.exec(pasted)?.[1] ?? "");
  const isPage = !isRaw && /^(tree|blob|raw|commit)$/.test(rest[0] ?? "");
  const tail = plain(rest.slice(isPage ? 1 : 0).join("/"), "repo").replace(/^refs\/(heads|tags)\//, "");
  if (!(isRaw || isPage) || tail === "") return { repo, ref: ref || "HEAD", path: path || tail };
  if (ref === "") return { repo, refAndPath: tail, path };
  if (!`${tail}/`.startsWith(`${ref}/`)) throw invalid("ref differs from the one in the address; give only one");
  return { repo, ref, path: path || tail.slice(ref.length + 1) };
}
