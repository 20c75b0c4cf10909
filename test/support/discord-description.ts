// Holds an exchange with the fake Discord to Discord's OpenAPI description, as `discord-api-spec` renders it.
import { pathsList } from "discord-api-spec";
import * as rendering from "discord-api-spec/zod";

const schemas = { ...rendering };

/** The package does not tie schemas to routes. A list is checked item by item, and `|` separates choices. */
const SCHEMAS = {
  "GET /users/@me": { answer: "UserPIIResponse" },
  "GET /users/@me/guilds": { answer: "MyGuildResponse" },
  "POST /users/@me/channels": { body: "CreatePrivateChannelRequest", answer: "PrivateChannelResponse" },
  "GET /gateway/bot": { answer: "GatewayBotResponse" },
  "GET /applications/@me": { answer: "PrivateApplicationResponse" },
  "GET /guilds/ID/roles": { answer: "GuildRoleResponse" },
  "GET /guilds/ID/threads/active": { answer: "ThreadsResponse" },
  "PUT /applications/ID/commands": { body: "ApplicationCommandUpdateRequest", answer: "ApplicationCommandResponse" },
  "GET /channels/ID": { answer: "GuildChannelResponse|ThreadResponse" },
  "GET /channels/ID/messages": { answer: "MessageResponse" },
  "POST /channels/ID/messages": { body: "MessageCreateRequest", answer: "MessageResponse" },
  "PATCH /channels/ID/messages/ID": { body: "MessageEditRequestPartial", answer: "MessageResponse" },
  "POST /interactions/ID/ID/callback": {
    body: "CreateMessageInteractionCallbackRequest|UpdateMessageInteractionCallbackRequest",
  },
};

const ROUTES = new Set(
  Object.entries(pathsList).flatMap(([method, paths]) =>
    paths.map((path) => `${method.toUpperCase()} ${path.replace(/\{.*?\}/g, "ID")}`),
  ),
);

function faultsOf(names, value) {
  if (!names) return [];
  return [value].flat().flatMap((item) => {
    const results = names.split("|").map((name) => schemas[`${name}Schema`].safeParse(item));
    return results.some(({ success }) => success) ? [] : `${names}: ${results[0].error.message}`;
  });
}

export function departuresFromDescription({ method, path, body }, answer) {
  const route = `${method} ${path.replace(/(secret-)?\d+/g, "ID")}`;
  if (!ROUTES.has(route)) return [`there is no route ${route}`];
  const expected = SCHEMAS[route] ?? {};
  const faults = [
    ...faultsOf(expected.body, body),
    ...(answer instanceof Response ? [] : faultsOf(expected.answer, answer)),
  ];
  return faults.map((fault) => `${route}: ${fault}`);
}
