import * as v from "valibot";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { id, line, whole } from "../../base/fields.ts";
import { includesAddress } from "../../base/reach.ts";
import { webAddress } from "../../base/web-address.ts";
import { attachmentsSince } from "../../engine/context/attachments.ts";
import type { NextCall } from "../../engine/hooks.ts";
import { defineTool, type Tool, type ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import { addressConsent, approvedReach } from "../../engine/tools/way-out.ts";
import type { Marker } from "../../store/entries.ts";
import { standingReach } from "../../store/sites.ts";
import type { App } from "../app.ts";
import type { Feature } from "../feature.ts";
import type { Reader } from "./reader.ts";

type Needs = Pick<App, "config" | "store" | "budget">;

const DOCUMENTS = "documents";
const LINKS = "links";
/** What a search is charged when Exa does not say. */
const ASSUMED_SEARCH_USD = 0.01;

/**
 * Where a fetch of this address may go, redirects included. An address that the model composed may carry anything,
 * and an allowed site may pass it on, so every hop of it must be allowed.
 */
async function limitsOn({ store }: Needs, address: URL, context: ToolContext): Promise<(hop: URL) => boolean> {
  const { online, session } = context;
  if (online || (await import("./provenance.ts")).wasGiven(store, session, address)) return () => true;
  const sites = [...standingReach(store.users, session).sites, ...approvedReach(context).sites];
  return (hop) => includesAddress(sites, hop);
}

function fetchTool(services: Needs): Tool {
  let reader: Promise<Reader> | undefined;
  return defineTool({
    name: "web_fetch",
    description:
      "Read the web page, PDF, Office file or text at a URL. Use it whenever the user asks about a link. Long ones come in pages.",
    schema: v.strictObject({ url: line(8192), page: v.nullish(id) }),
    effect: "read",
    offer: "always",
    async consent({ url }, context) {
      if (context.online || url.startsWith("attachment:")) return undefined;
      const address = webAddress(url);
      if ((await limitsOn(services, address, context))(address)) return undefined;
      return addressConsent(`Fetch ${address.href}`, address, context.session);
    },
    async run({ url, page }, context) {
      reader ??= import("./reader.ts").then((module) => new module.Reader(services));
      const loaded = await reader;
      const address = url.startsWith("attachment:") ? undefined : webAddress(url);
      const untrusted = address?.origin ?? "an attached file";
      const allows = address ? await limitsOn(services, address, context) : () => false;
      return loaded.read(url, page ?? 1, { ...context, allows }).then(
        (text) => new ToolResult(text, { untrusted }),
        // Even a failure can quote the server: the name that it redirected to, or a part of its PDF.
        (error: unknown) => new ToolResult(`Error: ${messageOf(error)}`, { untrusted, failed: true }),
      );
    },
  });
}

function searchTool({ config, store, budget }: Needs, key: string): Tool {
  return defineTool({
    name: "web_search",
    description:
      "Search the web for news and other facts that change, or when asked to. Not for common knowledge. Cite the URLs that you use.",
    schema: v.strictObject({
      query: v.pipe(v.string(), v.trim(), v.minLength(1), v.maxLength(2000)),
      num_results: v.nullish(whole(1, 10), 5),
    }),
    effect: "read",
    offer: "always",
    maxResultBytes: 64 * 1024,
    async run({ query, num_results }, { user, signal }) {
      const refusal = budget.refusal(user);
      if (refusal) throw new AthenaError("limit", refusal);
      const { search } = await import("./search.ts");
      const charge = (costUsd: number | null = null): Promise<void> =>
        store.db.commit((tx) =>
          budget.charge(tx, user, { kind: "search", model: "exa", costUsd, estimatedUsd: ASSUMED_SEARCH_USD }),
        );
      const { text, costUsd } = await search({ baseUrl: config.EXA_BASE_URL, key }, query, num_results, signal).catch(
        async (error: unknown) => {
          // Exa may finish, and bill, a search that nobody waits for.
          if (signal.aborted) await charge();
          throw error;
        },
      );
      await charge(costUsd);
      return new ToolResult(text, { untrusted: "a web search" });
    },
  });
}

/**
 * A modest model believes that it cannot open links, whatever its tools say, so the host tells it once in a chat.
 * A message that has just opened a feature may want its link for that feature, and gets no hint.
 */
function linkHint({ rows, context }: NextCall): Marker[] {
  const last = rows.at(-1)?.entry;
  if (last?.role !== "user" || !/https?:\/\//.test(last.content) || context.outline.lastNote(LINKS)) return [];
  return [{ role: "marker", type: "note", topic: LINKS, content: "The web_fetch tool can read this link." }];
}

export function webFeature(services: Needs): Feature {
  const { config, store } = services;
  const key = config.EXA_API_KEY;
  return {
    name: "web",
    summary: "search and read the web",
    tools: [...(key ? [searchTool(services, key)] : []), fetchTool(services)],
    beforeModelCall(next) {
      const files = attachmentsSince(DOCUMENTS, next.rows).filter(({ mime }) => !/^(image|audio|video)\//.test(mime));
      if (files.length === 0) return linkHint(next);
      return import("./attachments.ts").then(({ keepAttachments }) => {
        const content = keepAttachments(store, files).join("\n");
        return [{ role: "marker", type: "note", topic: DOCUMENTS, content }];
      });
    },
    check: async () => [
      key
        ? { name: "web search", status: "ok", detail: "Exa's key is set; it is not tried, since a search is paid for" }
        : { name: "web search", status: "off", detail: "no key", fix: "Set EXA_API_KEY." },
    ],
  };
}
