// The API's description, made from the schemas that check its requests and type its answers.
import { toOpenAPISchema } from "@elysiajs/openapi";
import { toJsonSchema } from "@valibot/to-json-schema";
import { Elysia } from "elysia";
import type * as v from "valibot";
import type { Route } from "../../features/route.ts";
import { ErrorBody } from "./errors.ts";

function jsonSchema(schema: v.GenericSchema): object {
  const options = { target: "draft-2020-12", typeMode: "input", errorMode: "ignore" } as const;
  return { ...toJsonSchema(schema, options), $schema: undefined };
}

function content(json: v.GenericSchema | undefined, otherTypes: readonly string[] = []): Record<string, object> {
  const others = Object.fromEntries(otherTypes.map((type) => [type, {}]));
  return json ? { ...others, "application/json": { schema: jsonSchema(json) } } : others;
}

export function openApi(routes: readonly Route[], version: string): Record<string, unknown> {
  // The server's own instance would need the answers' JSON schemas at start, whether or not anyone asks for them.
  const described = new Elysia({ aot: false });
  for (const { method, path, summary, open, query, body, answer, produces } of routes) {
    const detail = {
      operationId: `${method.toLowerCase()}${path.replace(/\W+/g, "_")}`,
      summary,
      security: open ? [] : undefined,
      responses: {
        [answer || produces?.length ? "2XX" : "204"]: { description: "Success", content: content(answer, produces) },
        default: { $ref: "#/components/responses/Error" },
      },
    };
    described.route(method, path, "", { parse: "json", query, body, detail });
  }
  return {
    openapi: "3.1.0",
    info: { title: "Athena", version },
    security: [{ token: [] }],
    paths: toOpenAPISchema(described, { staticFile: false }, undefined, { valibot: jsonSchema }).paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "From `athena token new`" } },
      responses: { Error: { description: "A refusal or a failure", content: content(ErrorBody) } },
    },
  };
}
