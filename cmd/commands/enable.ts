import { enable } from "../../lib/operations/enable.ts";
import { switchCommand } from "../switch-parts.ts";

export const run = switchCommand(enable, "on");
