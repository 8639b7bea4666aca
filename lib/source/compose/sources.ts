import * as v from "valibot";
import { PART_PATTERN } from "../../bundle/parts.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { isWithin } from "../../support/files.ts";
import type { Tree } from "../tree.ts";

const described = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description));
const word = v.pipe(v.string(), v.nonEmpty("is empty"));
const part = v.pipe(v.string(), v.regex(PART_PATTERN, "takes KIND:NAME with no space, such as skill:review"));
const parts = v.union([part, v.array(part)], "takes parts as KIND:NAME with no space, such as skill:review");

const entry = v.strictObject({
  from: described("A git reference, a bundle's reference, or a folder that starts with ./ or ../.", word),
  plugin: v.optional(described("One plugin of a marketplace.", word)),
  only: v.optional(described("Take these parts and no others.", parts)),
  exclude: v.nullish(described("Leave out these parts.", parts)),
  key: v.optional(described("The public key that signed the bundle, as a path from this file.", word)),
  identity: v.optional(described("The keyless identity that signed the bundle.", word)),
  issuer: v.optional(described("The identity's OIDC issuer.", word)),
  sourceRepository: v.optional(described("The repository that the identity must have built.", word)),
  trustedRoot: v.optional(described("A private Sigstore's trusted root, as a path from this file.", word)),
  allowUnsigned: v.optional(described("Take the bundle without a signature.", v.boolean())),
});

/** The `sources:` of skilloci.yaml. */
export const sourcesSchema = v.array(entry);

export type SourceEntry = v.InferOutput<typeof entry>;

/** A source that lies inside the folder is read by itself, and is none of the folder's own files. */
export function withoutSources(tree: Tree, sources: readonly SourceEntry[] = []): Tree {
  const folders = sources.flatMap(({ from }) => (/^\.[/\\]./.test(from) ? [cleanPath(from)] : []));
  return tree.without((path) => folders.some((folder) => isWithin(folder, path)));
}
