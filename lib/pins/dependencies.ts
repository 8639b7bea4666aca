// A bundle's own npm packages are installed as a server's are, and linked to where Node looks for them.
import { lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { installFolder, treeOf } from "../bundle/pins/match.ts";
import type { Pins } from "../bundle/pins.ts";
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
  return dependencies.flatMap(({ folder, code }) => {
    const path = join(treeOf(codeFolder), folder, "node_modules");
    const target = join(treeOf(installFolder(code, context)), "node_modules");
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const isRight = stats?.isSymbolicLink() ? resolve(readlinkSync(path)) === target : stats?.isDirectory();
    return isRight ? [] : [{ path, target }];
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
