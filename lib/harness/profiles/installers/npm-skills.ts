// The npm package `skills`. Its lockfiles hold a hash of each skill's folder, and no commit.
import { join, posix } from "node:path";
import * as v from "valibot";
import { recordOf } from "../../../support/validate.ts";
import { BUILT_IN_PROFILES } from "../../catalog.ts";
import { skillFolders } from "../../locations.ts";
import { fromFolder, keyEntry, type OtherInstall, readRecords, type Where } from "./model.ts";

const text = v.optional(v.string());
const skillSchema = v.looseObject({
  source: v.string(),
  sourceType: v.string(),
  ...{ sourceUrl: text, ref: text, skillPath: text, computedHash: text, skillFolderHash: text },
});
const lockSchema = v.looseObject({ skills: recordOf(v.string(), skillSchema) });

export function npmSkills({ scope, project, context }: Where): OtherInstall[] {
  const { XDG_STATE_HOME } = context.env;
  const home = XDG_STATE_HOME ? join(XDG_STATE_HOME, "skills") : join(context.home, ".agents");
  const file = scope === "user" ? join(home, ".skill-lock.json") : join(project, "skills-lock.json");
  const folders = new Set(BUILT_IN_PROFILES.flatMap((profile) => skillFolders(profile, scope, project, context)));
  return Object.entries(readRecords(file, lockSchema)?.skills ?? {}).map(([name, skill]) => ({
    ...{ installer: "npm skills", name, kind: "skill", source: sourceOf(skill) },
    paths: [...folders].map((folder) => join(folder, folderName(name))),
    entries: [keyEntry(file, ["skills", name], skill)],
  }));
}

function sourceOf(skill: v.InferOutput<typeof skillSchema>): OtherInstall["source"] {
  const { source, sourceType, sourceUrl, ref, skillPath } = skill;
  if (sourceType === "local") return fromFolder(source);
  if (!["github", "gitlab", "git"].includes(sourceType)) return { reason: `its source is not git, but ${sourceType}` };
  const folderHash = skill.computedHash || skill.skillFolderHash || undefined;
  return { url: sourceUrl ?? source, ref, path: skillPath && posix.dirname(skillPath), folderHash };
}

function folderName(skill: string): string {
  const name = skill.toLowerCase().replace(/[^a-z0-9._]+/g, "-");
  return name.replace(/^[.-]+|[.-]+$/g, "") || "unnamed-skill";
}
