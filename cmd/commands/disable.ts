import { disable } from "../../lib/operations/disable.ts";
import { switchCommand } from "../switch-parts.ts";

export const run = switchCommand(disable, "off");
