import fc from "fast-check";
import { expect, it } from "vitest";
import { SkillociError } from "../../errors.ts";
import { editsIn, formatEdits } from "./edits.ts";
import { mergeTexts } from "./merge.ts";

const lines = (text) => [...text].map((letter) => `${letter}\n`).join("");
const refuse = (why) => new SkillociError("conflict", why);

it.each([
  ["apart", "abcde", "aXcde", "abcdY", "aXcdY"],
  ["side by side", "abcd", "aXcd", "abYd", "aXYd"],
  ["the same on both sides", "abc", "aXc", "aXcd", "aXcd"],
  ["an addition before a changed line", "abc", "aXbc", "aYc", "aXYc"],
  ["a deletion and an addition", "abc", "bc", "abcd", "bcd"],
  ["one line in two ways", "abc", "aXc", "aYc", undefined],
  ["two additions at one place", "ab", "abX", "abY", undefined],
  ["an addition among deleted lines", "abcd", "abXcd", "ad", undefined],
])("merges changes that are %s, or finds the clash", (_, base, ours, theirs, merged) => {
  const { text, clashes } = mergeTexts(lines(base), lines(ours), lines(theirs));
  expect(clashes.length > 0 ? undefined : text).toBe(merged && lines(merged));
});

it("a patch gives back any edit that it was made from", async () => {
  const pieces = fc.constantFrom(
    "a",
    "\n",
    "\n",
    "-- x\n",
    "++ y\n",
    "@@ -1 +1 @@\n",
    "\\ z\n",
    "diff --git a b\n",
    "é ",
  );
  const text = fc.option(
    fc.array(pieces).map((all) => all.join("")),
    { nil: undefined },
  );
  const names = ["SKILL.md", "a b/é.py", "z"];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(text, text), { minLength: 3, maxLength: 3 }), async (pairs) => {
      const edits = pairs
        .map(([before, after], index) => ({ name: names[index], before, after, executable: before === undefined }))
        .filter(({ before, after }) => before !== after);
      fc.pre(edits.length > 0);
      const read = async (name) => edits.find((edit) => edit.name === name)?.before;
      expect(await editsIn(formatEdits(edits), read, refuse)).toEqual(edits);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it.each([
  ["a nearby line changed", "aYcdefg", "aYcXefg"],
  ["lines were added above", "YYabcdefg", "YYabcXefg"],
  ["its own line changed", "abcYefg", undefined],
  ["its line is only elsewhere", "abcYefgZZdZZ", undefined],
])("a patch meets a version in which %s", async (_, other, patched) => {
  const patch = formatEdits([{ name: "x", before: lines("abcdefg"), after: lines("abcXefg") }]);
  const [edit] = await editsIn(patch, async () => lines(other), refuse).catch(() => []);
  expect(edit?.after).toBe(patched && lines(patched));
});

it.each(["../x", "/x", ".git/config"])("a patch cannot write %s", async (name) => {
  await expect(editsIn(formatEdits([{ name, after: "x\n" }]), async () => undefined, refuse)).rejects.toThrow(
    "the path",
  );
});
