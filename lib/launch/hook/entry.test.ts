import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { testContext } from "../../../test/support/scratch.ts";
import { unclaimed } from "./entry.ts";

it("runs a hook for one entry, also when the other finds the claim just created", () => {
  const context = testContext();
  const runsFor = (scope) =>
    unclaimed(["guard"], String, { session_id: "s" }, { scope, protocol: { harness: "claude" } }, context).length;
  expect(["user", "project", "user"].map(runsFor)).toEqual([1, 0, 1]);

  const folder = join(context.dirs.cache, "hook-claims");
  truncateSync(join(folder, readdirSync(folder)[0]));
  expect(["project", "user"].map(runsFor)).toEqual([1, 0]);
});
