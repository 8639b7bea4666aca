import type { Packaging } from "../packaging.ts";
import { agentPlugins } from "./agent-plugins.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import { kimi } from "./kimi.ts";
import { muse } from "./muse.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

export const ALL_PACKAGINGS: readonly Packaging[] = [
  agentPlugins,
  claude,
  codex,
  gemini,
  kimi,
  muse,
  cursor,
  pi,
  opencode,
];
