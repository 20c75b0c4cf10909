// The fake Slack as the people in it see it.
import type { Stage } from "../chat/stage.ts";
import { BOT, buttonsIn, escaped, fakeSlack, shownIn } from "../support/fake-slack.ts";

export const person = (number) => `U${String(number).padStart(4, "0")}`;
const isPreview = (message) => buttonsIn(message).some(({ text }) => text.text === "Stop");

export function slackStage({ allow = [] } = {}): Stage {
  const slack = fakeSlack({ allow: allow.map(person) });
  const places = new Map();

  const sentOf = (message) => ({
    message,
    text: shownIn(message),
    buttons: buttonsIn(message).map(({ text }) => text.text),
    file: message.files && { name: message.files[0].name, bytes: slack.bytesOf(message.files[0].id) },
  });

  function placeAt(channel, owner, thread_ts) {
    const isHere = ({ ts, thread_ts: root }) => (root === ts ? undefined : root) === thread_ts;
    const fromBot = () => slack.messages(channel).filter((message) => message.user === BOT && isHere(message));
    return {
      channel,
      thread_ts,
      say(text, { by = owner, mention, replyTo, file, voice } = {}) {
        const clip = { name: "audio_message.m4a", mimetype: "audio/mp4", subtype: "slack_audio", duration_ms: 3000 };
        const upload = file
          ? slack.file(file.bytes, { name: file.name, mimetype: file.mime })
          : voice && slack.file(voice, clip);
        return slack.add(channel, {
          user: person(by),
          thread_ts,
          // Slack would keep a leading slash for itself.
          text: (mention ? `<@${BOT}> ` : "") + escaped(text.replace(/^\//, "!")),
          // Outside a thread, one answers a message by forwarding it.
          attachments: replyTo && [{ is_msg_unfurl: true, author_id: BOT, text: escaped(replyTo.text) }],
          ...(upload && { subtype: "file_share", files: [upload] }),
        });
      },
      press: (sent, label, by = owner) => slack.press(channel, sent.message, label, person(by)),
      // Its first message is there already, from someone who says nothing else.
      thread: (name) => placeAt(channel, owner, slack.add(channel, { bot_id: "BOTHER", text: escaped(name) }).ts),
      under: (sent) => placeAt(channel, owner, sent.message.ts),
      get received() {
        return fromBot().flatMap((message) => (isPreview(message) ? [] : sentOf(structuredClone(message))));
      },
      get preview() {
        return fromBot().filter(isPreview).map(shownIn).at(-1);
      },
      stop: (by = owner) => slack.press(channel, fromBot().findLast(isPreview), "Stop", person(by)),
    };
  }

  const place = (channel, owner) => places.get(channel) ?? places.set(channel, placeAt(channel, owner)).get(channel);
  const stage = {
    slack,
    env: slack.env,
    maxLength: 4000,
    repeatsNothing: true,
    connected: slack.connected,
    // A frame is taken only after the catch-up and the frames before it, so its acknowledgement speaks for them all.
    settled() {
      if (!slack.connected()) return false;
      if (probed !== slack.callsTo("apps.connections.open").length) {
        probed = slack.callsTo("apps.connections.open").length;
        slack.event({ type: "app_home_opened" });
      }
      return slack.unacknowledged.size === 0;
    },
    onSent: undefined,
    direct: (number) => place(slack.direct(person(number)), number),
    group: (name) => place(slack.channel(`C${Bun.hash.crc32(name)}`, { name })),
  };
  let probed;
  slack.onPosted = (_channel, message) => isPreview(message) || stage.onSent?.(sentOf(message));
  return stage;
}
