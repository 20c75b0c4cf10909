import { contract } from "../chat/contract.ts";
import { telegramStage } from "./stage.ts";

contract("telegram", telegramStage);
