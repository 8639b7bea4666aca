import { lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { SkillociError } from "../errors.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import { exists } from "../install/journal.ts";
import { isDebris, observe } from "../install/observe.ts";
import type { Project } from "../project/project.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { patchFromFolder } from "../resolve/patches/create.ts";
import { sha256 } from "../support/digest.ts";
import { isInside, plainTextOf, realPathOf } from "../support/files.ts";
import { secretsIn } from "./secrets.ts";
import { folderHashOf } from "./source.ts";

/** The entry with a patch for each part that the user edited. `isSame`: it holds the content that was installed. */
export async function withEdits(
  project: Project,
  entry: ResolvedEntry,
  install: OtherInstall,
  skills: readonly string[],
  isSame: boolean,
): Promise<ResolvedEntry> {
  const { components } = entry.verified.artifact.index;
  const prompts = install.kind === "plugin" ? { command: components.commands, agent: components.agents } : {};
  const kinds = Object.entries({ ...prompts, skill: components.skills.filter(({ name }) => skills.includes(name)) });
  if (isSame) warnOfOtherEdits(project, entry, install);
  let edited = entry;
  for (const [kind, parts = []] of kinds) {
    for (const { name, path } of parts) {
      const part = `${kind}:${name}`;
      const copies = copiesOf(project, install, name, path).filter((copy) => isSame || isKnownEdit(install, copy));
      for (const copy of copies) {
        const earlier = edited.locked.patches?.[part];
        const patched = await patchFromFolder(project.session, earlier ? entry : edited, part, copy);
        if (!earlier) edited = patched;
        else if ((patched.locked.patches?.[part] ?? earlier) !== earlier)
          project.context.warn(`${copy} was edited in another way than the first copy, so it goes only to the backups`);
      }
      refuseSecrets(part, edited.verified.patches?.get(part) ?? "");
    }
  }
  return edited;
}

/** No patch can hold an edit of a plugin's hooks, servers or instructions. */
function warnOfOtherEdits({ context }: Project, { verified }: ResolvedEntry, { kind, name, copy }: OtherInstall): void {
  if (kind !== "plugin" || !copy) return;
  const { files, components } = verified.artifact.index;
  const patchable = [...components.skills, ...components.commands, ...components.agents];
  const edited = files.filter(({ path, sha256: original }) => {
    const file = join(copy, path);
    if (patchable.some((part) => isInside(join(copy, part.path), file))) return false;
    if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    const bytes = readFileSync(file);
    return sha256(bytes) !== original && sha256(plainTextOf(bytes)) !== original;
  });
  for (const { path } of edited)
    context.warn(`${name}: your edit of ${path} is not taken over, since it is in no skill, command or subagent`);
}

/** A clone's links may lead anywhere, and what is read here can end up in the project. */
function copiesOf({ workspace }: Project, install: OtherInstall, name: string, path: string): string[] {
  if (install.kind === "plugin") return install.copy ? [join(install.copy, path)].filter(exists) : [];
  return install.paths.filter(
    (folder) =>
      (install.kind === "skill" || basename(folder) === name) &&
      lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() &&
      (workspace.scope === "user" || isInside(workspace.root, realPathOf(folder))),
  );
}

/** Without the original, only a recorded hash tells an edit from a change upstream. */
function isKnownEdit({ source }: OtherInstall, folder: string): boolean {
  const hash = "url" in source ? source.folderHash : undefined;
  if (hash?.length !== 64) return false;
  const files = [...observe(folder).items].filter(([name, { stats }]) => stats.isFile() && !isDebris(name));
  return folderHashOf(files.map(([name, { path }]) => [name, readFileSync(path)])) !== hash;
}

function refuseSecrets(part: string, patch: string): void {
  const side = (sign: string): string[] =>
    secretsIn(
      patch
        .split("\n")
        .flatMap((line) => (line.startsWith(sign) ? [line.slice(1)] : []))
        .join("\n"),
    );
  const upstream = side("-");
  if (side("+").every((secret) => upstream.includes(secret))) return;
  throw new SkillociError("conflict", `your edit of ${part} holds a secret, which a patch would share`, {
    hint: "Take the secret out of it, and import again.",
  });
}
