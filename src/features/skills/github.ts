// Fetches a skill from a repository: one or two requests find the commit, and one gets its archive.
import * as v from "valibot";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf, notFound } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { type Address, parseAddress, type Request } from "./address.ts";
import { unpackSkill } from "./archive.ts";
import type { NewSkill, Source } from "./library.ts";
import { type Manifest, parseManifest } from "./manifest.ts";

const Commit = v.pipe(v.string(), v.trim(), v.regex(/^[0-9a-f]{40,64}$/));
const Branches = v.array(v.object({ ref: v.string(), object: v.object({ sha: Commit }) }));

/** Undefined if there is no such thing. */
type Get = (path: string, accept?: string) => Promise<Response | undefined>;

export interface Download extends Required<NewSkill>, Pick<Manifest, "requires" | "warnings"> {}

function refusalOf({ status, headers }: Response): AthenaError {
  if (status === 401)
    return new AthenaError("forbidden", "GitHub refused the secret GITHUB_TOKEN; set it again, or remove it");
  const resetsAt = headers.get("x-ratelimit-remaining") === "0" && Number(headers.get("x-ratelimit-reset")) * SECOND;
  const waitMs = Number(headers.get("retry-after")) * SECOND || (resetsAt && resetsAt - Date.now());
  if (!waitMs && status !== 429) return new AthenaError("unavailable", `GitHub answered with status ${status}`);
  const minutes = count(Math.max(1, Math.ceil(Number(waitMs) / MINUTE)), "minute");
  return new AthenaError("limit", `GitHub's limit on requests from this machine is used up; try again in ${minutes}`);
}

/** `fetch` drops the token when it is redirected to another host, as it is for an archive. */
function client(api: string, repo: string, token: string | undefined, signal: AbortSignal): Get {
  const identity = { "user-agent": "athena", ...(token && { authorization: `Bearer ${token}` }) };
  return async (path, accept = "application/vnd.github+json") => {
    const url = `${api}/repos/${repo}/${path.split("/").map(encodeURIComponent).join("/")}`;
    const response = await fetch(url, { headers: { accept, ...identity }, signal }).catch((error) => {
      throw new AthenaError("unavailable", `GitHub cannot be reached: ${messageOf(error)}`);
    });
    if (response.ok) return response;
    await response.body?.cancel();
    if ([404, 409, 422].includes(response.status)) return undefined;
    throw refusalOf(response);
  };
}

async function locate(get: Get, address: Address): Promise<Source> {
  const { repo } = address;
  const written = "ref" in address ? address.ref : address.refAndPath;
  const ref = "ref" in address ? written : written.replace(/\/.*/s, "");
  const at = (name: string, commit: string): Source => ({
    repo,
    commit,
    path: address.path || written.slice(name.length + 1),
  });
  const direct = await get(`commits/${ref}`, "application/vnd.github.sha");
  if (direct) return at(ref, v.parse(Commit, await direct.text()));
  // Git allows no branch `a` beside a branch `a/b`, so at most one of these fits.
  const similar = ref === written ? undefined : await get(`git/matching-refs/heads/${ref}`);
  for (const branch of similar ? v.parse(Branches, await similar.json()) : []) {
    const name = branch.ref.replace("refs/heads/", "");
    if (`${written}/`.startsWith(`${name}/`)) return at(name, branch.object.sha);
  }
  throw notFound(
    `GitHub has no public repository ${repo} with that branch, tag or commit. A tag with a slash must be given as ref, and a private repository needs the secret GITHUB_TOKEN`,
  );
}

export async function download(api: string, request: Request, signal: AbortSignal, token?: string): Promise<Download> {
  const address = parseAddress(request);
  const get = client(api, address.repo, token, signal);
  const source = await locate(get, address);
  const archive = (await get(`tarball/${source.commit}`))?.body;
  if (!archive) throw invalid(`GitHub has no archive of ${source.repo}`);
  const { manifest, files, skipped } = await unpackSkill(archive, source.path);
  const { warnings, ...skill } = parseManifest(manifest, (source.path || source.repo).replace(/.*\//s, ""));
  if (skipped > 0) warnings.push(`links and unsafe paths are left out (${skipped})`);
  return { ...skill, source, files, warnings };
}
