import * as v from "valibot";
import { notFound } from "../../../base/errors.ts";
import { type Route, route } from "../../../features/route.ts";
import { MAX_UPLOAD_BODY_BYTES } from "../input.ts";
import { EVENT_STREAM } from "../sse.ts";
import type { Needs } from "./completion.ts";
import { AGENT_MODEL, Completion, CompletionRequest, PLAIN_MODEL } from "./request.ts";

const Model = v.object({ id: v.string(), object: v.string(), created: v.number(), owned_by: v.string() });
const MODELS = [AGENT_MODEL, PLAIN_MODEL].map((id) => ({ id, object: "model", created: 0, owned_by: "athena" }));

export function openAiRoutes(services: Needs): Route[] {
  return [
    route({
      method: "GET",
      path: "/v1/models",
      summary: "OpenAI's list of models, which holds the agent and its bare model",
      answer: v.object({ object: v.string(), data: v.array(Model) }),
      handle: () => ({ object: "list", data: MODELS }),
    }),
    route({
      method: "GET",
      path: "/v1/models/:id",
      summary: "One model of that list",
      answer: Model,
      handle({ param }) {
        const model = MODELS.find(({ id }) => id === param("id"));
        if (!model) throw notFound(`the models are "${AGENT_MODEL}" and "${PLAIN_MODEL}"`);
        return model;
      },
    }),
    route({
      method: "POST",
      path: "/v1/chat/completions",
      summary: "OpenAI's chat completions, answered by the agent. X-Athena-Session names a session to keep the turn in",
      answer: Completion,
      produces: [EVENT_STREAM],
      body: CompletionRequest,
      maxBodyBytes: MAX_UPLOAD_BODY_BYTES,
      handle: async (call) => (await import("./completion.ts")).complete(services, call),
    }),
  ];
}
