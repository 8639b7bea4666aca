// How an entry names the launcher. One file may serve several homes: a container shares a checkout, and a home is synced.
import { relative } from "node:path";
import type { Context } from "../../context.ts";
import { launcherPath } from "../../launch/location.ts";
import { isInside } from "../../support/files.ts";
import type { Scope } from "../profile.ts";
import { type HookLine, programWord } from "./hook-line.ts";

const INSTALL_ADVICE =
  "skilloci did not start, so ask the user to get it from their team, put its binary on PATH or use npm install --global, and run skilloci pull.";
const USUAL_SCRIPT = ".local/share/skilloci/bin/skilloci";
const USUAL_LAUNCHER = '"${SKILLOCI_HOME:-$HOME/.local/share/skilloci}/bin/skilloci"';

/** Without a context, the entry is for a file that a team may commit. */
export function launchOf(
  args: string,
  context?: Context,
  scope: Scope = "user",
): Pick<HookLine, "command" | "otherwise" | "programs" | "advice"> {
  const advice = INSTALL_ADVICE;
  if (!context) {
    const programs = ['"$(command -v skilloci)"', USUAL_LAUNCHER];
    return { command: `skilloci ${args}`, otherwise: `${USUAL_LAUNCHER} ${args}`, programs, advice };
  }
  // Not every harness uses a shell, but those with a personal file in the project do.
  const program = scope === "project" ? fromHome(context) : programWord(launcherPath(context), context.platform);
  const other = firstOf([...(scope === "project" ? [] : [fromHome(context)]), USUAL_LAUNCHER], "command -v skilloci");
  return { command: `${program} ${args}`, otherwise: `${other} ${args}`, programs: [program, other], advice };
}

/** The words that take the place of `skilloci` in a server's entry. They name no variable, which a harness would expand. */
export function serverWords(context: Context): [program: string, ...args: string[]] {
  const scripts = [...new Set([fromHome(context), `~/${USUAL_SCRIPT}`])];
  return ["/bin/sh", "-c", `exec ${firstOf(scripts, "echo skilloci")} "$@"`, "skilloci"];
}

function fromHome(context: Context): string {
  const { home, platform } = context;
  const script = launcherPath(context);
  return platform !== "win32" && isInside(home, script)
    ? `~/${programWord(relative(home, script), platform)}`
    : programWord(script, platform);
}

/** One word for sh: the first of the scripts that is there, else what `last` prints. */
function firstOf(scripts: readonly string[], last: string): string {
  return `"$(${[...scripts.map((script) => `command -v ${script}`), last].join(" || ")})"`;
}
