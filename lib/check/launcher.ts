import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Context } from "../context.ts";
import { launcherPath } from "../launch/location.ts";
import type { DesiredState } from "../sync/compare.ts";
import { hasLauncher, LAUNCHER_FIX, LAUNCHER_PROBLEM, needsLauncher, reliesOnPath } from "../sync/launcher.ts";
import type { CheckDraft } from "./checks.ts";

const BARE_PATH = "/usr/bin:/bin";

export async function checkLauncher({ install }: DesiredState, context: Context): Promise<CheckDraft[]> {
  if (!install.some(needsLauncher)) return [];
  const path = launcherPath(context);
  const needsPath = install.some((one) => reliesOnPath(one, context));
  const isUsed = JSON.stringify(install.map(({ desired }) => desired.entries)).includes("/bin/skilloci") || !needsPath;
  const script: CheckDraft[] = (await starts(path, context))
    ? [{ kind: "launcher", status: "ok", message: `${path} starts skilloci, whatever a harness's PATH is` }]
    : isUsed
      ? [
          {
            kind: "launcher",
            status: "failed",
            message: `${path} does not start skilloci`,
            fix: (command) => `Run ${command("pull")}.`,
          },
        ]
      : [];
  if (!needsPath) return script;
  if (!hasLauncher(context))
    return [...script, { kind: "launcher", status: "failed", message: LAUNCHER_PROBLEM, fix: LAUNCHER_FIX }];
  const onPath: CheckDraft = { kind: "launcher", status: "ok", message: "`skilloci` is on PATH" };
  if (context.platform === "win32" || hasLauncher({ ...context, env: { PATH: `/usr/local/bin:${BARE_PATH}` } }))
    return [...script, onPath];
  const message =
    "Some entries of shared files find skilloci only on your shell's PATH, which a harness that starts from the desktop lacks";
  const fix = `Start the harness from a shell, pull with --global, or link ${path} into a folder of the desktop's PATH.`;
  return [...script, onPath, { kind: "launcher", status: "note", message, fix }];
}

/** Whether the launcher starts with a bare PATH, as in a harness that was started from the desktop. */
async function starts(path: string, { env, platform, home }: Context): Promise<boolean> {
  const [program, options] =
    platform === "win32" ? [`"${path}.cmd"`, { shell: true, env }] : [path, { env: { HOME: home, PATH: BARE_PATH } }];
  return promisify(execFile)(program, ["--version"], { ...options, timeout: 30_000 }).then(
    () => true,
    () => false,
  );
}
