import { expect, it } from "vitest";
import { testContext } from "../../test/support/scratch.ts";
import { isStartedByAgent } from "./detect.ts";

it.each([
  ["AI_AGENT", true],
  ["CURSOR_AGENT", true],
  ["CODEX_SANDBOX", true],
  ["CI", false],
])("takes %s for an agent's variable: %s", async (name, expected) => {
  expect(await isStartedByAgent({ ...testContext(), env: { [name]: "1" } })).toBe(expected);
});
