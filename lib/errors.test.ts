import { expect, it } from "vitest";
import { SkillociError } from "./errors.ts";

it("an error is an instance of a subclass only if that made it", () => {
  class Special extends SkillociError {}
  expect(new SkillociError("conflict", "x")).not.toBeInstanceOf(Special);
  expect(new Special("conflict", "x")).toBeInstanceOf(Special);
  expect(new Special("conflict", "x")).toBeInstanceOf(SkillociError);
});
