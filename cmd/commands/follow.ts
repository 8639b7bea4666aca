import type { HookFile } from "../../lib/follow/git-hooks.ts";
import { type FollowResult, follow } from "../../lib/operations/follow.ts";
import type { Command } from "../command.ts";
import { shortPath } from "../format.ts";
import { scopeOptions, writeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

const OBSTACLES: Readonly<Partial<Record<HookFile["state"], string>>> = {
  tracked: "is tracked by git",
  visible: "is a file of yours that git may commit",
  outside: "is outside this clone",
  link: "is a link, so others may share it",
  "not-shell": "is not a plain shell script",
  "not-executable": "is not executable, so git skips it",
  "own-settings": "holds your own settings",
};

export const run: Command = async ({ flags, common }) => {
  const options = { ...scopeOptions(flags), ...writeOptions(flags), off: flags.off, harnesses: flags.harness };
  const result = await follow({ ...common, ...options });
  const summary = flags.global
    ? sessionLines(result)
    : flags.off
      ? [good("This clone does not follow its lockfile.")]
      : cloneLines(result);
  const changes = result.changes.map(({ action, path }) => `would ${action} ${shortPath(path)}`);
  const preview = changes.length > 0 ? changes : ["Nothing would change."];
  return { result, lines: [...(result.dryRun ? preview : summary), ...manualLines(result)] };
};

function cloneLines({ hooks }: FollowResult): Line[] {
  const ready = hooks.filter(({ state }) => !OBSTACLES[state]).map(({ file }) => `  ${shortPath(file)}`);
  if (ready.length === hooks.length) {
    return [good("git now runs `skilloci pull --auto` after a checkout, merge, rebase or commit, through:"), ...ready];
  }
  return ready.length > 0 ? ["These hooks now run `skilloci pull --auto`:", ...ready] : [];
}

function sessionLines({ harnesses, next }: FollowResult): Line[] {
  if (harnesses.length === 0) return [good("No harness runs `skilloci pull --auto` when a session starts.")];
  return [good(`A session now starts with \`skilloci pull --auto\` in: ${harnesses.join(", ")}.`), ...next];
}

function manualLines({ hooks }: FollowResult): Line[] {
  const left = hooks.filter(({ state }) => OBSTACLES[state]);
  return [...new Set(left.map(({ text }) => text))].flatMap((text): Line[] => [
    ...left
      .filter((hook) => hook.text === text)
      .map(
        ({ file, state }): Line => ({ text: `Not changed: ${shortPath(file)} ${OBSTACLES[state]}.`, style: "warning" }),
      ),
    text.includes("\n")
      ? "To keep following when lefthook next rewrites its hooks, add this to it:"
      : "To follow there too, add this line before the hook's first command, or have the hook give it to `sh -c`:",
    ...text.split("\n").map((line) => `  ${line}`),
  ]);
}

function good(text: string): Line {
  return { text, style: "good" };
}
