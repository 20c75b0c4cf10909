import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Page } from "../ui/page.tsx";
import { Choice } from "./chart.tsx";
import { Cost } from "./cost.tsx";
import { Nutrition } from "./nutrition.tsx";
import { Lifts, Rowing } from "./training.tsx";

const SPANS = [7, 30, 90, 365].map((days) => [String(days), `Last ${days} days`] as const);

export function Charts(): VNode {
  const [days, setDays] = useState("30");
  const span = <Choice label="Days of food and cost" options={SPANS} value={days} onChange={setDays} />;
  return (
    <Page title="Charts" wide controls={span}>
      <Nutrition days={Number(days)} />
      <Lifts />
      <Rowing />
      <Cost days={Number(days)} />
    </Page>
  );
}
