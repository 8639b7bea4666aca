import { posix } from "node:path";
import { checkConfig, codeIdOf } from "../../bundle/config.ts";
import { inventoryOf } from "../../bundle/content.ts";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { BundleIndex, GeneratedFile, TextGrants } from "../../bundle/model.ts";
import { carryEdits, editsIn, type FileEdit } from "../../bundle/patches/edits.ts";
import { type PatchablePart, patchableParts } from "../../bundle/patches/parts.ts";
import { findFile } from "../../bundle/paths.ts";
import { SkillociError } from "../../errors.ts";
import type { Session } from "../../session.ts";
import { grantsOf } from "../../source/header.ts";
import { sha256 } from "../../support/digest.ts";
import { compareText } from "../../support/json.ts";
import { type Artifact, readableBundle } from "../artifact.ts";
import { bytesAt, textsIn } from "./source.ts";

/** The text of each patch, by part. */
export type Patches = ReadonlyMap<string, string>;

/** By path in the inventory. Undefined: the file goes. */
type PatchedFiles = Map<string, GeneratedFile | undefined>;

/** The bundle as its patches leave it. `blobs` are what the store needs to make it again offline. */
export async function patchArtifact(
  session: Session,
  original: Artifact,
  patches: Patches,
): Promise<{ artifact: Artifact; blobs: Buffer[] }> {
  const changes: PatchedFiles = new Map();
  const blobs: Buffer[] = [...patches.values()].map((text) => Buffer.from(text));
  for (const [id, patch] of patches) {
    const { part, edits } = await editsOfPatch(session, original, id, patch);
    for (const folder of [part.folder, ...part.variants]) {
      const carried = await carryEdits(edits, textsIn(session, original, folder), folder, true);
      if (carried.clashes.length > 0)
        throw misfit(original, id, `the author's copy in ${folder} differs`, carried.clashes);
      for (const { name, after, executable } of carried.edits) {
        const path = posix.join(folder, name);
        const before = await bytesAt(session, original, path);
        const isExecutable = before ? findFile(original.index.files, path)?.executable : executable;
        const content =
          after === undefined
            ? undefined
            : Buffer.from(before?.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
        changes.set(path, content && { path, content, ...(isExecutable && { executable: true }) });
        blobs.push(...[before, content].filter((bytes) => bytes !== undefined));
      }
    }
  }
  return { artifact: withChanges(session, original, changes), blobs };
}

export async function editsOfPatch(
  session: Session,
  artifact: Artifact,
  id: string,
  patch: string,
): Promise<{ part: PatchablePart; edits: FileEdit[] }> {
  const refuse = (why: string): SkillociError => misfit(artifact, id, why);
  const part = patchableParts(artifact.index).find((one) => one.id === id);
  if (!part) throw refuse("there is no such part");
  const edits = await editsIn(patch, textsIn(session, artifact, part.folder), refuse);
  const stray = edits.find(({ name }) => !part.isSkill && name !== part.main);
  if (stray) throw refuse(`${stray.name} is not a file of that part`);
  if (edits.some(({ name, after }) => name === part.main && after === undefined))
    throw refuse(`it deletes ${part.main}`);
  return { part, edits };
}

function withChanges(session: Session, original: Artifact, changes: PatchedFiles): Artifact {
  const written = inventoryOf([...changes.values()].filter((file) => file !== undefined));
  const files = [...original.index.files.filter(({ path }) => !changes.has(path)), ...written];
  const index = withGrants({ ...original.index, files: files.sort((a, b) => compareText(a.path, b.path)) }, changes);
  checkConfig({ ...index, adapters: [] });
  return {
    ...original,
    index,
    parseId: `${original.parseId ?? original.digest} ${sha256(JSON.stringify([[...changes.keys()], written]))}`,
    codeId: () => codeIdOf(index),
    async content(visit) {
      await original.content((entry, data) => (changes.has(entry.path) ? undefined : visit(entry, data)));
      for (const entry of written) await visit(entry, changes.get(entry.path)?.content ?? Buffer.alloc(0));
    },
    async inPlace() {
      const bundle = await readableBundle(original, session);
      const read = (path: string): Buffer => changes.get(path)?.content ?? bundle.read(path);
      return { ...index, read, stream: (path) => (changes.has(path) ? [read(path)] : bundle.stream(path)) };
    },
  };
}

/** What a part's frontmatter grants decides whether its code is stored, so it is read again. */
function withGrants(index: BundleIndex, changes: PatchedFiles): BundleIndex {
  const reread = <Part extends TextGrants & { readonly path: string }>(parts: readonly Part[], main = ""): Part[] =>
    parts.map((part) => {
      const file = changes.get(posix.join(part.path, main));
      if (!file) return part;
      return {
        ...part,
        allowedTools: undefined,
        runs: undefined,
        ...grantsOf(parseFrontmatter(file.content, file.path)),
      };
    });
  const { skills, commands, agents } = index.components;
  const parts = { skills: reread(skills, "SKILL.md"), commands: reread(commands), agents: reread(agents) };
  return { ...index, components: { ...index.components, ...parts } };
}

function misfit({ index }: Artifact, id: string, why: string, details?: readonly string[]): SkillociError {
  return new SkillociError("conflict", `The patch of ${id} does not fit ${index.name}: ${why}`, {
    details,
    advice: (command) =>
      `Edit other lines. If the patch is locked, ${command("patch", `--remove ${id}`)} moves it to the backups, and you can make the edit again.`,
  });
}
