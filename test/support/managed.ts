// A machine with managed files. They lie over /etc in a private mount namespace, so the real /etc is never written.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { skillFiles } from "./kit.ts";
import { execute } from "./programs.ts";
import { scratch, writeTree } from "./scratch.ts";

const MOUNT = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"';
const unshare = (etc, argv) => [process.getuid?.() === 0 ? "-m" : "-rm", "sh", "-c", MOUNT, etc, ...argv];

export const canOverlay = () => spawnSync("unshare", unshare(scratch(), ["true"])).status === 0;

/** `files` are by their path under /etc. An object is written as JSON. */
export function newMachine(user, files = {}) {
  const root = scratch({ "etc/.keep": "" });
  const etc = join(root, "etc");
  const put = (more) => {
    const texts = Object.entries(more).map(([path, one]) => [
      path,
      typeof one === "string" ? one : JSON.stringify(one),
    ]);
    writeTree(etc, Object.fromEntries(texts));
  };
  put(files);
  const run = (argv, { cwd = user.project, ...options } = {}) =>
    execute("unshare", unshare(etc, argv), { cwd, timeout: 180_000, ...options, env: { ...user.env, PWD: cwd } });
  async function json(args, options) {
    const { code, stdout, stderr } = await run(["skilloci", ...args, "--json"], options);
    return { ...JSON.parse(stdout), exit: code, stderr };
  }
  return { root, put, run, json };
}

/** A bundle whose required guard denies a shell command that holds `word`, and says `Refused-by-WORD`. */
export function guardFiles(name, word, more = {}) {
  const hooks = [{ name: "guard", on: "before-tool", tool: ["shell"], run: ["sh", "guard.sh"], required: true }];
  return {
    ...skillFiles(name, [`${name}-skill`]),
    "skilloci.yaml": JSON.stringify({ name, hooks, ...more }),
    "guard.sh": `if grep -q '"command":"[^"]*${word}'; then echo Refused-by-${word} >&2; exit 2; fi\n`,
  };
}
