// A driver has `prepare(rig)`, which points the CLI at the mock model, and `ask(prompt)`, which gives its arguments.
// It may have `useTools(prompt)`, `approve(rig)`, `command(rig, name, words)` and `compact(rig)`.
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { kilo, opencode, opencode2 } from "./opencode.ts";
import { copilot, droid, gemini, grok, kimi, qwen } from "./others.ts";
import { omp, pi } from "./pi.ts";

export const DRIVERS = { claude, codex, gemini, opencode, opencode2, pi, qwen, copilot, droid, kimi, kilo, grok, omp };
