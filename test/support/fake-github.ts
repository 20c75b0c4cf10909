// The part of GitHub's REST API that installs skills, on loopback. Archives come by redirect, from outside the API.
import { packTar } from "modern-tar";
import { defer } from "./cleanup.ts";

export const skillText = (name, description = `About ${name}.`, body = `Do ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

/** A file is its content, or a tar header such as `{ type: "symlink", linkname }`. */
async function archiveOf(files) {
  const entries = Object.entries(files).map(([path, file]) => {
    const body = typeof file === "string" || file instanceof Uint8Array ? Buffer.from(file) : undefined;
    return { header: { name: `acme-kit-1a2b3c4/${path}`, size: body?.length ?? 0, ...(body ? {} : file) }, body };
  });
  return Bun.gzipSync(await packTar(entries));
}

/** It has one repository, acme/kit. */
export function fakeGithub() {
  const [branches, commits] = [new Map(), new Map()];
  const github = {
    /** Requests that count against the hourly limit. */
    requests: [],
    /** A function of the Request, which may answer in its place. */
    intercept: undefined,
    push(branch, files) {
      const sha = Bun.SHA1.hash(`${commits.size}`, "hex");
      commits.set(sha, files);
      branches.set(branch, sha);
      return sha;
    },
    archiveOf,
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const path = decodeURIComponent(new URL(request.url).pathname);
      if (!path.startsWith("/codeload/")) github.requests.push({ path, headers: new Headers(request.headers) });
      const intercepted = await github.intercept?.(request);
      if (intercepted) return intercepted;
      if (path.startsWith("/codeload/")) return new Response(await archiveOf(commits.get(path.slice(10))));
      const [, kind, ref] = /^\/repos\/acme\/kit\/(commits|tarball|git\/matching-refs\/heads)\/(.+)$/.exec(path) ?? [];
      if (!kind) return Response.json({ message: "Not Found" }, { status: 404 });
      if (kind.startsWith("git/")) {
        const matching = [...branches].filter(([name]) => name.startsWith(ref));
        return Response.json(matching.map(([name, sha]) => ({ ref: `refs/heads/${name}`, object: { sha } })));
      }
      const sha = commits.has(ref) ? ref : branches.get(ref === "HEAD" ? "main" : ref);
      if (!sha) return Response.json({ message: "No commit found" }, { status: 422 });
      if (kind === "tarball") return Response.redirect(`${server.url.origin}/codeload/${sha}`, 302);
      return request.headers.get("accept") === "application/vnd.github.sha"
        ? new Response(sha)
        : Response.json({ sha });
    },
  });
  defer(() => void server.stop(true));
  return Object.assign(github, { env: { ATHENA_GITHUB_API_URL: server.url.origin } });
}
