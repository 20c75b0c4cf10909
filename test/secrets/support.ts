import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
import { SANDBOX_ENV } from "../support/sandbox.ts";

export const VALUE = "ghp_not-a-real/token+0123456789";
export const BLANKED = "*".repeat(VALUE.length);

/** The binary, serving, with `VALUE` stored as TOKEN for `hosts`. It trusts `site`, and site.test and other.test are loopback. */
export async function withSecret(site, { name = "TOKEN", hosts = "site.test", env = {} } = {}) {
  const athena = installation({
    env: {
      ...SANDBOX_ENV,
      ATHENA_SANDBOX_ALLOWED_HOSTS: "site.test=127.0.0.1,other.test=127.0.0.1",
      NODE_EXTRA_CA_CERTS: site.authority,
      ...env,
    },
  });
  const { stderr } = await athena.run(["secret", "set", name, "--host", hosts], { input: `${VALUE}\n` });
  if (stderr) throw new Error(stderr);
  const server = await athena.serve();
  const chat = await server.api.newSession();
  const lastResult = () => athena.query("SELECT content FROM messages WHERE role = 'tool' ORDER BY id DESC")[0].content;
  const use = async (tool, args) => {
    athena.model.script(call(tool, args));
    await server.api.say(chat, "Do it.");
    return lastResult();
  };
  return { ...athena, server, chat, use, lastResult, shell: (command, extra) => use("shell", { command, ...extra }) };
}
