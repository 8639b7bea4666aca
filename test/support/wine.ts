import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { toolPath } from "./programs.ts";
import { scratch } from "./scratch.ts";

/** A throwaway Windows 10, whose drive C: is the folder `drive`. */
export async function startWine() {
  const prefix = scratch();
  const base = {
    PATH: toolPath,
    HOME: scratch(),
    LANG: "C.UTF-8",
    WINEPREFIX: prefix,
    WINEDEBUG: "-all",
    // Wine would offer to download .NET and a browser.
    WINEDLLOVERRIDES: "mscoree,mshtml=",
  };

  /** Node cannot use a Linux pipe from inside Wine, so the standard streams are files. */
  async function run(program, args, { input = "", env = {}, cwd } = {}) {
    const folder = scratch({ in: input, out: "", err: "" });
    const stdio = ["in", "out", "err"].map((name) => openSync(join(folder, name), "r+"));
    const [code] = await once(spawn(program, args, { cwd, env: { ...base, ...env }, stdio }), "exit");
    stdio.forEach(closeSync);
    const [stdout, stderr] = ["out", "err"].map((name) => readFileSync(join(folder, name), "utf8"));
    return { code, stdout, stderr };
  }

  await run("wineserver", ["--persistent=60"]);
  const { code, stderr } = await run("wine", ["winecfg", "-v", "win10"]);
  if (code !== 0) throw new Error(`Wine did not start: ${stderr}`);
  return {
    drive: join(prefix, "drive_c"),
    run: (args, options) => run("wine", args, options),
    stop: () => run("wineserver", ["--kill"]),
  };
}
