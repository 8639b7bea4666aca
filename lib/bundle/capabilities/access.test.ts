import { expect, it } from "vitest";
import { secretsNamedIn } from "../access.ts";
import { NO_COMPONENTS } from "../model.ts";
import { NO_PINS } from "../pins.ts";
import { compareCapabilities, needsYes } from "./compare.ts";
import { listCapabilities } from "./list.ts";

function withAccess(access) {
  const hooks = [{ name: "a", on: "stop", shell: "true", access }];
  const bundle = { name: "kit", components: { ...NO_COMPONENTS, hooks }, pins: NO_PINS, files: [] };
  return listCapabilities(bundle, { texts: [], hookFiles: [], secrets: [] });
}

it.each([
  [{ read: ["."] }, { write: ["."] }, true],
  [{ write: ["."] }, { read: ["src"] }, false],
  [{ write: ["."] }, { write: [".git/hooks"] }, true],
  [{ read: ["~"] }, { read: ["~/.ssh"] }, true],
  [{ hosts: ["a.test"] }, { hosts: ["a.test", "b.test"] }, true],
  [{ hosts: ["*.a.test"] }, { hosts: ["api.a.test:443"] }, false],
  [{ hosts: ["a.test:443"] }, { hosts: ["a.test"] }, true],
  [{ hosts: ["*.a.test"] }, { hosts: ["nota.test"] }, true],
  [{ env: ["A", "B"] }, { env: ["A"] }, false],
  [{}, undefined, true],
  [undefined, { write: ["."], hosts: ["a.test"] }, false],
  [undefined, { env: ["NPM_TOKEN"] }, true],
  [undefined, { read: ["~/.aws"] }, true],
])("from %j to %j needs a yes: %s", (before, after, expected) => {
  expect(needsYes(compareCapabilities(withAccess(before), withAccess(after)))).toBe(expected);
});

it("finds the secrets that code names, and no constant", () => {
  const code = `echo "\${A_TOKEN}" $HOME; process.env.B_KEY; os.environ["PGPASSWORD"]; const MY_SECRET = 1;
    const { D_SECRET, GIT_AUTHOR_NAME } = process.env; "MAX_TOKENS"`;
  expect(secretsNamedIn(code)).toEqual(["A_TOKEN", "B_KEY", "PGPASSWORD", "D_SECRET"]);
});
