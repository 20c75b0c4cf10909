import * as v from "valibot";
import { defineTool, type Tool } from "../engine/tools/tool.ts";
import type { FileData } from "../store/blobs.ts";
import type { User } from "../store/users.ts";
import { type Route, route } from "./route.ts";

interface Download {
  toolName: string;
  path: string;
  /** What the file holds, such as "every meal as CSV". */
  contents: string;
  /** The file's name is the host's own, so it needs no escaping. */
  make(user: User): FileData;
}

/** A CSV file of a user's own data, offered in the chat and over HTTP. */
export function download({ toolName, path, contents, make }: Download): { tool: Tool; route: Route } {
  return {
    tool: defineTool({
      name: toolName,
      description: `Send the user ${contents}.`,
      schema: v.strictObject({}),
      effect: "external",
      async run(_args, { user, sendFile }) {
        const file = make(user);
        await sendFile(file);
        return `Sent ${file.name} to the user.`;
      },
    }),
    route: route({
      method: "GET",
      path,
      summary: `Download ${contents}`,
      produces: ["text/csv"],
      handle({ user }) {
        const { name, mime, bytes } = make(user);
        return new Response(bytes, {
          headers: { "content-type": mime, "content-disposition": `attachment; filename="${name}"` },
        });
      },
    }),
  };
}
