import { createHash } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeTree } from "./scratch.ts";

/** Made of pieces, so that no scanner takes this file for a leak. */
export const TOKEN = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");

/** What npm `skills` 1.7.4 leaves in a project, for skills of one file. test/harnesses/moving.test.ts runs the real one. */
export function asNpmSkills(project, source, skills) {
  const entries = Object.entries(skills).map(([name, text]) => {
    writeTree(project, { [`.agents/skills/${name}/SKILL.md`]: text });
    mkdirSync(join(project, ".claude/skills"), { recursive: true });
    symlinkSync(`../../.agents/skills/${name}`, join(project, ".claude/skills", name));
    const computedHash = createHash("sha256").update(`SKILL.md${text}`).digest("hex");
    return [name, { source, sourceType: "github", skillPath: `skills/${name}/SKILL.md`, computedHash }];
  });
  const lock = { version: 1, skills: Object.fromEntries(entries) };
  writeTree(project, { "skills-lock.json": `${JSON.stringify(lock, null, 2)}\n` });
}
