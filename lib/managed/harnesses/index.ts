import type { ManagedHarness } from "../model.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";

/** The harnesses whose managed settings skilloci reads and exports. */
export const MANAGED_HARNESSES: readonly ManagedHarness[] = [claude, codex, gemini];
