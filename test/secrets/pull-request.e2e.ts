// The real Claude Code, git and gh, against `git http-backend` behind TLS and a fake of GitHub's API.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { realProgram } from "../claude-code/support.ts";
import { missing, tempDir } from "../support/cleanup.ts";
import { fakeMessages, use } from "../support/fake-messages.ts";
import { secureSite } from "../support/proxy.ts";
import { NO_BUBBLEWRAP } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { VALUE, withSecret } from "./support.ts";

const REPOSITORY = {
  id: "R_1",
  name: "app",
  owner: { login: "acme" },
  defaultBranchRef: { name: "main" },
  viewerPermission: "WRITE",
};

async function httpBackend(root, request, { pathname, search }) {
  const env = {
    PATH: "/usr/bin:/bin",
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "ann",
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers.get("content-type") ?? "",
    HTTP_CONTENT_ENCODING: request.headers.get("content-encoding") ?? "",
  };
  const { stdout } = Bun.spawnSync(["git", "http-backend"], { env, stdin: await request.bytes() });
  const end = stdout.indexOf("\r\n\r\n");
  const headers = stdout.toString("latin1", 0, end).split("\r\n");
  return new Response(stdout.subarray(end + 4), { headers: headers.map((line) => line.split(": ")) });
}

/** One private repository, acme/app. */
function forge() {
  const [root, pulls] = [tempDir(), []];
  const git = (line) =>
    Bun.spawnSync(["git", ...line.split(" ")], { cwd: root, env: { PATH: "/usr/bin" } }).stdout.toString();
  writeFileSync(join(root, "sum.js"), "a - b\n");
  for (const line of [
    "init -b main",
    "add .",
    "-c user.name=Ann -c user.email=ann@site.test commit -m Start",
    "clone --bare . acme/app.git",
  ])
    git(line);
  const site = secureSite("site.test", async (request) => {
    const url = new URL(request.url);
    if (![`token ${VALUE}`, `Basic ${btoa(`x-access-token:${VALUE}`)}`].includes(request.headers.get("authorization")))
      return new Response("Who?", { status: 401, headers: { "www-authenticate": 'Basic realm="forge"' } });
    if (url.pathname !== "/api/graphql") return httpBackend(root, request, url);
    const { query, variables } = await request.json();
    if (query.includes("createPullRequest")) {
      pulls.push(variables.input);
      return Response.json({
        data: { createPullRequest: { pullRequest: { id: "PR_1", url: `${site.url}/acme/app/pull/1` } } },
      });
    }
    if (query.includes("pullRequests("))
      return Response.json({ data: { repository: { pullRequests: { nodes: [] } } } });
    return Response.json({ data: { repository: REPOSITORY } });
  });
  return { ...site, pulls, git };
}

test.skipIf(NO_BUBBLEWRAP || missing("git", "gh", "openssl"))(
  "from a private repository to a pull request takes one card in a tainted chat",
  async () => {
    const [site, api] = [forge(), fakeMessages()];
    const env = { ...api.env, ATHENA_CLAUDE_PATH: realProgram() };
    const athena = await withSecret(site, { name: "GITHUB_TOKEN", env });
    const { server, chat } = athena;
    await athena.shell(`curl -s ${site.url}`);
    const repo = `${new URL(site.url).host}/acme/app`;
    api.script(
      use("Bash", {
        command: `git clone ${site.url}/acme/app.git && cd app && git switch -c fix && echo 'a + b' >sum.js`,
      }),
      use("Bash", {
        command:
          "cd /workspace/app && head -c 3000000 /dev/urandom >big && git add . && git commit -m Fix && git push origin fix",
      }),
      use("Bash", { command: `gh pr create -R ${repo} -H fix -t 'Fix the sum' -b 'The sign was wrong.'; env` }),
      "The pull request is open.",
    );
    await athena.use("claude_code", {
      job: "app",
      prompt: "Fix it, and open a pull request.",
      secrets: ["GITHUB_TOKEN"],
    });
    const [card] = (await server.api.get("/approvals")).body.approvals;
    expect(card.summary).toMatch(/Secrets: GITHUB_TOKEN\nSites: site.test\n.*This opens the internet/s);
    expect(api.requests).toEqual([]);
    await server.api.post(`/approvals/${card.id}`, { approve: true });
    await until(
      async () => (await server.api.messages(chat)).some(({ content }) => content.includes("is open.")),
      "the result",
    );

    expect(api.last.said).toContain("/acme/app/pull/1");
    expect(site.git("-C acme/app.git show fix:sum.js")).toBe("a + b\n");
    expect(site.pulls).toMatchObject([{ title: "Fix the sum", headRefName: "fix", baseRefName: "main" }]);
    expect((await server.api.get("/approvals")).body.approvals).toEqual([]);
    expect(api.last.said).toContain("GITHUB_TOKEN=kept-outside-github_token");
    expect(api.last.said).not.toContain(VALUE);
  },
);
