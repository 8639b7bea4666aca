import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch, testContext, writeTree } from "../../test/support/scratch.ts";
import { readProject, saveProject } from "../store/projects.ts";
import { realPathOf } from "../support/files.ts";
import { findInstall } from "./caller.ts";

const [ID, OTHER] = ["a".repeat(64), "b".repeat(64)];

it.each([
  ["outer/src", "project", "outer"],
  ["outer/inner/src", "project", "outer/inner"],
  ["outer/other-bundle", "project", "outer"],
  ["outer-sibling", "project", undefined],
  ["outer-sibling", undefined, "global"],
  ["outer", undefined, "outer"],
  ["outer", "user", "global"],
])("a call in %s with the scope %s belongs to %s", (cwd, scope, expected) => {
  const [top, context] = [realPathOf(scratch()), testContext()];
  const folderOf = (label) => (label === "global" ? realPathOf(context.dirs.config) : join(top, label));
  mkdirSync(context.dirs.config, { recursive: true });
  for (const label of ["outer", "outer/inner", "outer/other-bundle", "global"]) {
    const usage = { uses: [`code/${label.endsWith("bundle") ? OTHER : ID}`], repository: "example/kit", digest: label };
    saveProject({ ...readProject(context, folderOf(label)), bundles: new Map([["kit", usage]]) });
  }
  writeTree(context.dirs.store, { "projects/damaged.json": `{${ID}` });
  expect(findInstall(ID, scope, { ...context, cwd: join(top, cwd) })).toEqual(
    expected && {
      folder: folderOf(expected),
      scope: expected === "global" ? "user" : "project",
      name: "kit",
      repository: "example/kit",
      digest: expected,
    },
  );
});
