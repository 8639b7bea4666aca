import { expect, it } from "vitest";
import { capability } from "../lib/bundle/capabilities/model.ts";
import { contentsOf } from "../lib/bundle/summary.ts";
import { describeContents, runnableLines } from "./install-report.ts";

it("counts the skills that it does not name", () => {
  const scripts = Array.from({ length: 50 }, (_, index) =>
    capability("script", `skills/s${index}/run.sh`, "", { part: `skill:s${index}` }),
  );
  expect(runnableLines(scripts).at(-1)).toMatch(/50 in all: skill s0, skill s1, skill s2, skill s3 and 46 more$/);
});

it("names instructions, which may be all that a bundle holds", () => {
  const nothing = { skills: [], commands: [], agents: [], hooks: [], mcpServers: {} };
  const components = { ...nothing, instructions: [{ path: "AGENTS.md" }] };
  expect(describeContents(contentsOf({ components }))).toBe("instructions");
});
