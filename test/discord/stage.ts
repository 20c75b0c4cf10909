// The fake Discord, as people use it.
import { BOT, fakeDiscord, person } from "../support/fake-discord.ts";
import { shownText } from "./shown.ts";

const IS_VOICE_MESSAGE = 1 << 13;
const buttonsOf = ({ components }) => components.flatMap((row) => row.components);
const isPreview = (message) => buttonsOf(message).some(({ label }) => label === "Stop");

export function discordStage({ allow = [] } = {}) {
  const discord = fakeDiscord();
  const places = new Map();
  const views = new WeakMap();

  const sentOf = (message) =>
    views.getOrInsertComputed(message, () => {
      const [attachment] = message.attachments;
      return {
        message,
        get text() {
          return shownText(message.content);
        },
        get buttons() {
          return buttonsOf(message).map(({ label }) => label);
        },
        file: attachment && { name: attachment.filename, bytes: discord.bytesOf(attachment) },
      };
    });

  function placeOf(channel, usual) {
    const mine = () => channel.messages.filter(({ author }) => author === BOT);
    const press = (message, label, by = usual) => {
      const { custom_id } = buttonsOf(message).find((button) => button.label === label);
      discord.interact(channel, person(by), { type: 3, message, data: { component_type: 2, custom_id } });
    };
    return {
      channel,
      say(text, { by = usual, mention, replyTo, file, voice, ...fields } = {}) {
        const recording = voice && { name: "voice-message.ogg", mime: "audio/ogg", bytes: voice };
        return discord.post(channel, person(by), {
          content: mention ? `<@${BOT.id}> ${text}` : text,
          mentions: mention || replyTo ? [BOT] : [],
          ...(replyTo && { type: 19, referenced_message: replyTo.message }),
          ...(file && { attachments: [discord.attachment(file)] }),
          ...(voice && { flags: IS_VOICE_MESSAGE, attachments: [discord.attachment(recording, { duration_secs: 3 })] }),
          ...fields,
        });
      },
      command(name, value, by = usual) {
        const options = value && [{ type: 3, name: "text", value }];
        discord.interact(channel, person(by), { type: 2, data: { type: 1, name, options } });
      },
      press: (sent, label, by) => press(sent.message, label, by),
      stop: (by) => press(mine().find(isPreview), "Stop", by),
      thread: (name) => placeOf(discord.thread(channel, name), usual),
      get received() {
        return mine()
          .filter((message) => !isPreview(message))
          .map(sentOf);
      },
      get preview() {
        const message = mine().find(isPreview);
        return message && shownText(message.content);
      },
    };
  }

  const stage = {
    discord,
    env: { ...discord.env, ATHENA_DISCORD_USERS: allow.map((n) => (n === "*" ? n : person(n).id)).join(",") },
    maxLength: 2000,
    repeatsNothing: true,
    connected: discord.connected,
    // Discord takes no acknowledgements.
    settled: discord.connected,
    onSent: undefined,
    direct: (n) => places.getOrInsertComputed(n, () => placeOf(discord.direct(person(n)), n)),
    group: (name) => places.getOrInsertComputed(name, () => placeOf(discord.channel(name), allow[0])),
  };
  discord.onPost = (message) => isPreview(message) || stage.onSent?.(sentOf(message));
  return stage;
}
