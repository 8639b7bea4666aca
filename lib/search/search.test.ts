import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { segmentOf } from "./postings.ts";
import { matchesIn, rankerOf } from "./ranker.ts";
import { sectionsOf } from "./sections.ts";

const outline = (text) => sectionsOf(text).map(({ anchor, startLine, endLine }) => `${anchor} ${startLine}-${endLine}`);

describe("sections", () => {
  const skill =
    "---\n# comment\nname: a\n---\n\n# Title\n\n## Set up\nText\n```sh\n# comment\n```\n\n## Set up ##\nAgain\n";

  it("follow headings, but not those in frontmatter or code", () => {
    expect(outline(skill)).toEqual([" 1-4", "title/set-up 8-12", "title/set-up:2 14-15"]);
    expect(sectionsOf(skill)[2].headings).toEqual(["Title", "Set up"]);
    expect(outline("Café\n====\na\n\nNext\n----\nb")).toEqual(["café 1-3", "café/next 5-7"]);
    expect(outline("# A\n````\n```\n# no\n```\n````\n# B")).toEqual(["a 1-6", "b 7-7"]);
  });

  it("are the same with CRLF", () => {
    expect(sectionsOf(skill.replaceAll("\n", "\r\n"))).toEqual(sectionsOf(skill));
  });

  it("keep their anchors when text is added elsewhere", () => {
    const later = sectionsOf(skill.replace("## Set up\n", "## New\nMore\n\n## Set up\nLonger\n"));
    expect(later.map(({ anchor }) => anchor)).toEqual(["", "title/new", "title/set-up", "title/set-up:2"]);
  });

  it("are split between paragraphs or rows when long", () => {
    const paragraph = "word ".repeat(250);
    expect(outline(`# A\n\n${paragraph}\n\n${paragraph}\n\n${paragraph}\n`)).toEqual(["a 1-5", "a~2 7-7"]);
    const parts = sectionsOf(`# A\n\n${"| a | table | row |\n".repeat(400)}`);
    expect(parts.map(({ text }) => text.length <= 3000)).toEqual([true, true, true]);
  });

  it("hold each line of text once, at its true line, with whole fences and distinct anchors", () => {
    const fence = `\`\`\`\n${"# code\n\n".repeat(500)}\`\`\``;
    const block = fc.constantFrom(
      "# A",
      "## A",
      "## ?",
      "",
      "",
      "text",
      "word ".repeat(300),
      "word ".repeat(700),
      fence,
    );
    const property = fc.property(fc.array(block, { maxLength: 14 }), (blocks) => {
      const lines = blocks.join("\n").split("\n");
      const sections = sectionsOf(lines.join("\n"));
      const isBody = (line) => line !== "" && !/^#+ [A?]$/.test(line);
      expect(sections.flatMap(({ text }) => text.split("\n")).filter(isBody)).toEqual(lines.filter(isBody));
      expect(new Set(sections.map(({ anchor }) => anchor)).size).toBe(sections.length);
      for (const { text, startLine, endLine } of sections) {
        expect(text).toBe(lines.slice(startLine - 1, endLine).join("\n"));
        expect(text.split("```").length % 2).toBe(1);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("ranking", () => {
  const chunks = Object.entries({
    release: "# Steps\nFirst build.\nThen run `deploy` for the café.",
    review: "Read the changelog before a release.",
    translate: "翻訳する",
    port: "Port C++ to C#, or to plain C.",
    clean: "Clean C code.",
  }).map(([name, text]) => ({ name, text, headings: "", summary: "" }));
  const find = rankerOf(chunks, (chunk) => chunk);
  const found = (query) => find(query).map(({ item }) => item.name);

  it.each([
    ["release", ["release", "review"]],
    ["deploy", ["release"]],
    ["how do I deploy the thing", ["release"]],
    ["before a", ["review"]],
    ["CAFE", ["release"]],
    ["change", ["review"]],
    ["chnagelog", ["review"]],
    ["翻訳", ["translate"]],
    ["C++", ["port"]],
    ["c#", ["port"]],
    ["constructor __proto__", []],
  ])("%s", (query, skills) => {
    expect(found(query)).toEqual(skills);
  });

  it("is the same however the documents are split into segments", () => {
    const split = [chunks.slice(0, 1), chunks.slice(1)].map((items) => ({ items, segment: segmentOf(items) }));
    expect(matchesIn(split, "relase deploy")).toHaveLength(2);
    expect(matchesIn(split, "relase deploy")).toEqual(find("relase deploy"));
  });
});
