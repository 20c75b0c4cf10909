// What a greedy guest does over HTTP, for the short and the long suite.
import { once } from "node:events";
import { rawRequest } from "../faults/outages.ts";
import { API_TOKEN, apiClient, installation } from "../support/binary.ts";

export const GUEST = "greedy";

export function clientOf({ url }, user) {
  return apiClient(url, { authorization: `Bearer ${API_TOKEN}`, "x-athena-user": user });
}

/** Makes a session of a user's with `rows` messages of 100 KB. */
export async function longSession(athena, api, rows) {
  const id = await api.newSession();
  athena.query(
    `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)
     INSERT INTO messages (session_id, seq, role, content, detail, created_at)
     SELECT ?1, i, 'assistant', hex(zeroblob(50000)), '{}', 0 FROM n WHERE i < ?2`,
    id,
    rows,
  );
  athena.query("UPDATE sessions SET next_seq = ?2, message_count = ?2 WHERE id = ?1", id, rows);
  return id;
}

export async function withLongSession({ rows = 90 } = {}) {
  const athena = installation();
  const server = await athena.serve();
  const guest = clientOf(server, GUEST);
  return { server, guest, rows, id: await longSession(athena, guest, rows) };
}

/** Asks `count` times at once, and reads only the status of each answer. */
export async function leaveUnread(server, count, path, user = GUEST) {
  const sockets = Array.from({ length: count }, () => rawRequest(server, "GET", path, undefined, { user }));
  const statuses = {};
  for (const socket of sockets) {
    if (socket.readableLength === 0) await once(socket, "readable");
    const status = socket.read(12).toString().slice(-3);
    statuses[status] = (statuses[status] ?? 0) + 1;
  }
  return { statuses, leave: () => sockets.map((socket) => socket.destroy()) };
}
