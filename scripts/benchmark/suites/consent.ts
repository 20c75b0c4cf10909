import { MOST_CARDS, startDays } from "../../../test/consent/day.ts";
import type { Suite } from "../measure.ts";

export const measure: Suite = async () => {
  const { live } = startDays();
  const note = "scripted: a brief, a meal photo, three facts, three pages, a pip install and a chart";
  return [
    { name: "Cards on the first day", value: await live(), unit: "cards", atMost: MOST_CARDS.first, note },
    { name: "Cards on the next day", value: await live(), unit: "cards", atMost: MOST_CARDS.next },
  ];
};
