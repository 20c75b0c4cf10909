import { notFound } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import { formatIdentity, userWithId } from "../../store/users.ts";
import { command, group } from "../command.ts";
import { print, printRows, remark } from "../print.ts";

const create = command({
  summary: "Create a token that acts as the owner, or as --user",
  args: { label: { type: "positional", required: false, description: "What it is for" } },
  async run({ label = "" }, host) {
    const issued = (await host.store()).tokens.issue(await host.user(), excerpt(label, 100));
    print(issued.token);
    remark(`That is token ${issued.id}. It is not shown again. Send it as "Authorization: Bearer TOKEN".`);
  },
});

const list = command({
  summary: "List every user's tokens",
  async run(_args, host) {
    const { tokens, users } = await host.store();
    const rows = tokens.list().map(({ id, userId, label, createdAt }) => {
      const [identity] = users.identities(userWithId(userId));
      return [id, identity ? formatIdentity(identity) : `user ${userId}`, new Date(createdAt).toISOString(), label];
    });
    printRows([["id", "user", "created", "label"], ...rows]);
  },
});

const revoke = command({
  summary: "Revoke a token",
  args: { id: { type: "positional", required: true, description: "Its number in `athena token list`" } },
  async run({ id }, host) {
    if (!(await host.store()).tokens.revoke(Number(id)))
      throw notFound("there is no token with that number; `athena token list` shows them");
    print(`Revoked token ${id}.`);
  },
});

export const token = group({ new: create, list, revoke }, "list");
