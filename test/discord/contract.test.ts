import { contract } from "../chat/contract.ts";
import { discordStage } from "./stage.ts";

contract("discord", discordStage);
