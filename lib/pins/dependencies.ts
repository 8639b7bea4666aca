// A bundle's own npm packages are installed as a server's are, and linked to where Node looks for them.
import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { installFolder, treeOf } from "../bundle/pins/match.ts";
import type { DependencyPin, Pins } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import type { ToolJob } from "./tool.ts";

interface DependencyLink {
  readonly path: string;
  readonly target: string;
}

export function dependencyJob(bundle: string, folder: string): Pick<ToolJob, "subject" | "owner"> {
  return { subject: `the npm dependencies of ${posix.join(bundle, folder)}`, owner: { bundle, part: "dependencies" } };
}

/** Those that are missing or lead elsewhere. A real folder there is one that the bundle's own script installed. */
export function wrongLinks({ dependencies = [] }: Pins, codeFolder: string, context: Context): DependencyLink[] {
  return dependencies
    .flatMap((pin) => linksOf(pin, codeFolder, context))
    .filter(({ path, target }) => {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return !(stats?.isSymbolicLink() ? resolve(readlinkSync(path)) === target : stats?.isDirectory());
    });
}

/** Workspaces have links of their own among the packages, so there each package is linked by itself. */
function linksOf({ folder, code, links }: DependencyPin, codeFolder: string, context: Context): DependencyLink[] {
  const [own, installed] = [join(treeOf(codeFolder), folder), treeOf(installFolder(code, context))];
  const isAtTop = (at: string): boolean => at.lastIndexOf("node_modules/") === 0;
  const whole = links ? [...Object.keys(code.packages).filter(isAtTop), "node_modules/.bin"] : ["node_modules"];
  return Object.entries({ ...Object.fromEntries(whole.map((at) => [at, at])), ...links }).flatMap(([path, to]) => {
    const target = join(/^node_modules(\/|$)/.test(to) ? installed : own, to);
    // An optional package may be for another platform.
    return links && !existsSync(target) ? [] : { path: join(own, path), target };
  });
}

export function linkDependencies(pins: Pins, codeFolder: string, context: Context): void {
  for (const { path, target } of wrongLinks(pins, codeFolder, context)) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      rmSync(path, { force: true });
      symlinkSync(target, path, "junction");
    } catch (error) {
      // Another pull got there first.
      if (!hasCode(error, "EEXIST")) throw error;
    }
  }
}
