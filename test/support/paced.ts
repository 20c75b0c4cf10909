import { delta } from "./fake-model.ts";

/** A model's answer that the test writes a piece at a time. */
export function pacedAnswer() {
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  const send = (chunk) => void writer.write(`data: ${JSON.stringify(chunk)}\n\n`).catch(() => {});
  return {
    answer: new Response(readable, { headers: { "content-type": "text/event-stream" } }),
    write: (content) => send(delta({ content })),
    end() {
      send(delta({}, "stop"));
      void writer.close().catch(() => {});
    },
  };
}
