import { expect, it } from "vitest";
import { testContext } from "../../../test/support/scratch.ts";
import { configFiles } from "../../harness/locations.ts";
import { BUILT_IN_PROFILES } from "../../harness/profiles/index.ts";
import { HARNESS_CONFIG, harnessPlaces } from "./harness-places.ts";
import { isUnder, isUnderAny } from "./paths.ts";

it("covers every config file of every profile", () => {
  const context = testContext();
  const { config, folders } = harnessPlaces([context.cwd], context);
  const files = BUILT_IN_PROFILES.flatMap((profile) => [
    ...configFiles(profile, "project", context.cwd, context),
    ...configFiles(profile, "user", context.home, context),
  ]).flatMap(({ file, format }) => (format === "markdown" ? [] : [file]));
  const isClosed = (file) =>
    isUnderAny(file, config) ||
    folders.some((one) => isUnder(file, one) && HARNESS_CONFIG.test(file.slice(one.length)));
  expect(files.length).toBeGreaterThan(40);
  expect(files.filter((file) => !isClosed(file))).toEqual([]);
});
