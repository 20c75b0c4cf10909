// Large inputs, most of them at their limit. Each is timed until nothing of it is left to do.
import { randomBytes } from "node:crypto";
import { MIB } from "../../../src/sandbox/sandbox.ts";
import { skillText } from "../../../test/support/fake-github.ts";
import { noiseJpeg } from "../../../test/support/pictures.ts";
import { localSite } from "../../../test/support/sandbox.ts";
import { MCP_TOOL, order, type Site } from "./site.ts";
import type { Work } from "./stalls.ts";

/** By name, what prepares the work. */
export function largest(site: Site): Record<string, () => Promise<Work>> {
  const { api, write, use, idle, channels, newest } = site;
  const prose = (bytes: number): string => {
    const lines = Array.from({ length: bytes / 60 }, () => write(16));
    return lines.join("\n").slice(0, bytes);
  };
  /** A search waits for the index. */
  const settled = async (): Promise<unknown> => idle().then(() => api.get("/search?q=anything"));
  const then = (work: Work) => (): Promise<unknown> => work().then(settled);
  const accepted = async (path: string, body: object): Promise<void> => {
    const answer = await api.post(path, body);
    if (answer.status >= 300) throw new Error(answer.body.error.message);
  };
  const uploading = async (name: string, bytes: Uint8Array): Promise<Work> => {
    const [id, files] = [await api.newSession(), [{ name, data: bytes.toBase64() }]];
    return then(() => accepted(`/sessions/${id}/inputs`, { text: "Look.", files }));
  };
  const inWorkspace = async (bytes: number, source = "/dev/urandom"): Promise<{ path: string }> => {
    await use("shell", { command: `base64 ${source} | head -c ${bytes} > large.txt; echo END >> large.txt; sync` });
    return { path: "large.txt" };
  };
  const calling = (tool: string, args: object, channel = "HTTP"): Work =>
    then(async () => {
      await channels[channel](order(tool, args));
      await use.approved();
      site.refuseFailedCall(tool);
    });
  const fetching = async (body: string, type: string): Promise<Work> => {
    const { url } = localSite(() => new Response(body, { headers: { "content-type": type } }));
    return calling("web_fetch", { url });
  };
  const sending = (channel: string) => async () => calling("send_file", await inWorkspace(50 * MIB - 4), channel);

  return {
    async "a message of 2 MB"() {
      const [id, text] = [await api.newSession(), prose(2_000_000)];
      return then(() => accepted(`/sessions/${id}/messages`, { text }));
    },
    "a file of 20 MB, HTTP": () => uploading("data.bin", randomBytes(20 * MIB)),
    "a text file of 20 MB, HTTP": () => uploading("notes.txt", Buffer.from(prose(20 * MIB))),
    "a photograph of 24 megapixels, HTTP": async () => uploading("photo.jpg", await noiseJpeg(6000, 4000)),
    async "a text file of 20 MB, Telegram"() {
      const document = site.telegram.file(Buffer.from(prose(20 * MIB)), { file_name: "notes.txt" });
      return then(() => site.toBot({ document, caption: "Look." }));
    },
    ...Object.fromEntries(Object.keys(channels).map((channel) => [`send_file of 50 MB, ${channel}`, sending(channel)])),
    async "GET /files/{id} of 50 MB"() {
      await (await sending("HTTP")())();
      return async () => (await api.raw("GET", `/files/${newest("blobs")}`)).bytes();
    },
    "read_file of 20 MB": async () => calling("read_file", await inWorkspace(20 * MIB - 4)),
    "edit_file of 4 MB": async () =>
      calling("edit_file", { ...(await inWorkspace(4 * MIB - 4, "/dev/zero")), old_text: "END", new_text: "FIN" }),
    "web_fetch of 20 MB of text": () => fetching(prose(20 * MIB), "text/plain"),
    "web_fetch of a page of 5 MB": () => fetching(prose(5 * MIB).replaceAll("\n", "<p>"), "text/html"),
    "an MCP result of 16 MB": async () => calling(MCP_TOOL, { bytes: 16 * MIB }),
    // Only the second launch has one to restore, and an earlier capture to replace.
    async "claude_code with a conversation of 120 MB"() {
      const grow = `base64 /dev/urandom | head -c ${120 * MIB} > "$transcript.agent"; result done`;
      await calling("claude_code", { job: "large", prompt: grow })();
      if (site.query("SELECT 1 FROM claude_jobs WHERE name = 'large' AND hash NOT NULL").length === 0)
        throw new Error("the conversation was not saved");
      return calling("claude_code", { job: "large", prompt: "result done" });
    },
    async "skill_install of 10 MB"() {
      site.github.push("main", { "SKILL.md": skillText("large"), "data.bin": randomBytes(10 * MIB - 1024) });
      return calling("skill_install", { repo: "acme/kit" });
    },
  };
}
