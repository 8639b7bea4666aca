import { existsSync } from "node:fs";
import type { Context } from "../context.ts";
import { pathsOf } from "../harness/detect.ts";
import type { RenderedBundle } from "./render.ts";

export const LAUNCHER_PROBLEM = "`skilloci` is not on PATH, so no harness can start this install's hooks and servers";
export const LAUNCHER_FIX =
  "Install skilloci for good, with `npm install --global` and the tarball that `npm pack` writes.";

// npx and `npm run` add these for one command only.
const TEMPORARY_FOLDER = /[\\/](_npx|dlx)[\\/]|[\\/]node_modules[\\/]\.bin[\\/]/;

export function needsLauncher({ code, desired }: RenderedBundle): boolean {
  return (
    code !== undefined ||
    desired.entries.some((entry) => "value" in entry && JSON.stringify(entry.value).includes("skilloci run"))
  );
}

export function hasLauncher(context: Context): boolean {
  return pathsOf("skilloci", context).some((path) => !TEMPORARY_FOLDER.test(path) && existsSync(path));
}
