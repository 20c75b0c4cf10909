import { contract } from "../chat/contract.ts";
import { slackStage } from "./stage.ts";

contract("slack", slackStage);
