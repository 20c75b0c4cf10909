import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { freePort } from "../support/ports.ts";

export function script(path, body) {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

export function faultyBuild(fault) {
  const entry = join(import.meta.dir, "faulty-build.ts");
  return script(join(tempDir(), "athena"), `exec ${process.execPath} ${entry} ${fault} "$@"`);
}

/** A working build that can be told from the current one. */
export function nextBuild(before = "") {
  return script(join(tempDir(), "athena"), `${before}\nATHENA_VERSION=9.9.9 exec ${BINARY} "$@"`);
}

/** An installation with a binary of its own, and a port that survives a restart. */
export function upgradable(env = {}) {
  const binary = join(tempDir(), "athena");
  copyFileSync(BINARY, binary);
  return { ...installation({ binary, env: { ATHENA_ADDR: `127.0.0.1:${freePort()}`, ...env } }), binary };
}

/** Sends numbered messages from several clients until stopped. A message counts as acknowledged once it has its 200. */
export async function traffic(api, clients = 3) {
  const acknowledged = [];
  let going = true;
  const sessions = await Promise.all(Array.from({ length: clients }, () => api.newSession()));
  const senders = sessions.map(async (id, client) => {
    for (let number = 0; going; number++) {
      const text = `message ${number} of client ${client}`;
      const response = await api.say(id, text).catch(() => undefined);
      if (response?.status === 200) acknowledged.push(text);
      await Bun.sleep(10);
    }
  });
  return {
    acknowledged,
    /** Resolves to the acknowledged messages that are not stored exactly once. */
    async stop() {
      going = false;
      await Promise.all(senders);
      const stored = Object.groupBy((await Promise.all(sessions.map(api.messages))).flat(), ({ content }) => content);
      return acknowledged.filter((text) => stored[text]?.length !== 1);
    },
  };
}
