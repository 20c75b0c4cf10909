import { everyday, TARGET } from "../../../test/foresight/everyday.ts";
import type { Suite } from "../measure.ts";

export const measure: Suite = async () => {
  const { share, needing, meanTokens } = await everyday("unseen");
  return [
    {
      name: "Needed tool in the first request",
      value: 100 * share,
      unit: "%",
      atLeast: 100 * TARGET.share,
      note: `of ${needing} model-labelled requests whose tool has to be opened`,
    },
    { name: "Mean first request", value: meanTokens, unit: "tokens", atMost: TARGET.meanTokens },
  ];
};
