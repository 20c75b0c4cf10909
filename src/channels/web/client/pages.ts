import type { FunctionComponent } from "preact";
import { Charts } from "./charts/charts.tsx";
import { Memory } from "./lists/memory.tsx";
import { Reminders } from "./lists/reminders.tsx";
import { Secrets } from "./lists/secrets.tsx";
import { SignIns } from "./lists/sign-ins.tsx";
import { Skills } from "./lists/skills.tsx";
import type { IconName } from "./ui/icon.tsx";

export const PAGES: ReadonlyArray<{ place: string; label: string; icon: IconName; View: FunctionComponent }> = [
  { place: "charts", label: "Charts", icon: "chart", View: Charts },
  { place: "memory", label: "Memory", icon: "mark", View: Memory },
  { place: "reminders", label: "Reminders and tasks", icon: "bell", View: Reminders },
  { place: "skills", label: "Skills", icon: "book", View: Skills },
  { place: "sign-ins", label: "Sign-ins", icon: "key", View: SignIns },
  { place: "secrets", label: "Secrets", icon: "shield", View: Secrets },
];
