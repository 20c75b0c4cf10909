import type { Computers } from "../../sandbox/computers.ts";
import type { App } from "../app.ts";
import type { Jobs } from "./jobs.ts";
import type { Volumes } from "./volumes.ts";

export type Services = Pick<
  App,
  "config" | "clock" | "store" | "budget" | "delivery" | "tasks" | "turns" | "peers" | "log"
>;

export interface Needs extends Services {
  computers: Computers;
  jobs: Jobs;
  volumes: Volumes;
}
