import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { modelTopic } from "../setup/model.ts";
import { SettingsFile } from "../setup/settings-file.ts";
import { settle } from "../setup/topic.ts";

/** The first question of `athena init`, which is all that a chat needs. */
export async function askForModel(host: Host): Promise<void> {
  const config = await host.config();
  const file = new SettingsFile(host, config);
  const topic = modelTopic(host, file, config);
  await settle(topic, file, { given: {}, asks: true, checks: true });
  file.save();
  print(`Saved in ${file.path}.\n`);
  await topic.finish?.(await host.reloadConfig());
}
