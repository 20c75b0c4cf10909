// The API's description, made from the schemas that check its requests, so the two cannot differ.
import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import type * as v from "valibot";
import { type Route, templateOf } from "../../features/route.ts";
import { STATUS } from "./errors.ts";

const ERROR = {
  type: "object",
  required: ["error"],
  properties: {
    error: {
      type: "object",
      required: ["code", "message"],
      properties: { code: { enum: Object.keys(STATUS) }, message: { type: "string" } },
    },
  },
};

function jsonSchema(schema: v.GenericSchema): JsonSchema {
  const options = { target: "draft-2020-12", typeMode: "input", errorMode: "ignore" } as const;
  return { ...toJsonSchema(schema, options), $schema: undefined };
}

function parameters({ path, query }: Route): object[] {
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  return [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: { type: "string" },
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  ];
}

function operation(route: Route): object {
  const { method, path, summary, open, body, produces = ["application/json"] } = route;
  return {
    operationId: `${method.toLowerCase()}${path.replace(/\W+/g, "_")}`,
    summary,
    security: open ? [] : undefined,
    parameters: parameters(route),
    requestBody: body && { required: true, content: { "application/json": { schema: jsonSchema(body) } } },
    responses: {
      "2XX": { description: "Success", content: Object.fromEntries(produces.map((type) => [type, {}])) },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

export function openApi(routes: readonly Route[], version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[templateOf(route)] ??= {})[route.method.toLowerCase()] = operation(route);
  return {
    openapi: "3.1.0",
    info: { title: "Athena", version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "From `athena token new`" } },
      responses: {
        Error: { description: "A refusal or a failure", content: { "application/json": { schema: ERROR } } },
      },
    },
  };
}
