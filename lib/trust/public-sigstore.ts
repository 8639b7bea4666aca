import { statSync } from "node:fs";
import { join } from "node:path";
import seeds from "@sigstore/tuf/seeds.json";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import { loadSettings } from "../oci/settings.ts";
import { sha256 } from "../support/digest.ts";
import { readIfPresent, textOf, writeAtomically } from "../support/files.ts";
import type { JsonObject } from "../support/json.ts";
import { tryJson } from "../support/validate.ts";
import { jsonObjectSchema } from "./signer.ts";
import { readTrustFile } from "./trust-file.ts";
import { loadTrustedRoot } from "./trusted-root.ts";

/** What Sigstore's TUF repository said last. Where a field is absent, the one in this release applies. */
export interface PublicSigstore {
  readonly trustedRoot?: JsonObject;
  readonly signingConfig?: JsonObject;
  /** False when the settings put another Sigstore in the public one's place. */
  readonly isPublic: boolean;
}

interface TufRepository {
  readonly mirror: string;
  /** The TUF root that all trust starts from. */
  readonly seed: string;
  readonly isPublic: boolean;
  readonly file: string;
}

const PUBLIC_MIRROR = "https://tuf-repo-cdn.sigstore.dev";
const [TRUSTED_ROOT, SIGNING_CONFIG] = ["trusted_root.json", "signing_config.v0.2.json"];
const MAX_AGE_MS = 24 * 60 * 60_000;

const keptSchema = v.object({
  metadata: v.record(v.string(), v.string()),
  trustedRoot: jsonObjectSchema,
  signingConfig: v.optional(jsonObjectSchema),
});
const versionSchema = v.object({ signed: v.object({ version: v.number() }) });

/** One operation asks Sigstore at most once. */
const refreshes = new WeakMap<Context, Promise<void>>();

/** The copy in the store, refreshed first unless offline. If the refresh fails, the copy still serves. */
export async function publicSigstore(context: Context, refresh: "daily" | "now"): Promise<PublicSigstore> {
  const repository = await repositoryOf(context);
  const stamp = join(context.dirs.cache, "sigstore-asked", sha256(repository.file));
  const age = Date.now() - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  const isDue = refresh === "now" || Math.abs(age) > MAX_AGE_MS || !(repository.isPublic || keptCopy(repository));
  if (isDue && !context.offline && !refreshes.has(context)) {
    const warn = (error: unknown): void =>
      context.warn(`Sigstore's trusted root was not refreshed from ${repository.mirror}: ${messageOf(error)}`);
    // A failed attempt is stamped too, so that a blocked network costs one wait a day.
    refreshes.set(
      context,
      update(repository, context)
        .finally(() => writeAtomically(stamp, ""))
        .catch(warn),
    );
  }
  await refreshes.get(context);
  const kept = keptCopy(repository);
  if (kept || repository.isPublic) return { ...kept, isPublic: repository.isPublic };
  throw new SkillociError(
    context.offline ? "offline" : "network",
    `There is no trusted root from ${repository.mirror}`,
    {
      hint: "Check `sigstore` in config.yaml, and that its mirror can be reached.",
    },
  );
}

async function repositoryOf(context: Context): Promise<TufRepository> {
  const { mirror = PUBLIC_MIRROR, root } = (await loadSettings(context)).sigstore ?? {};
  const seed = textOf(root ? readTrustFile(root, root) : Buffer.from(seeds[PUBLIC_MIRROR]["root.json"], "base64"));
  const file = join(context.dirs.store, "sigstore", `${root ? sha256(seed) : "public"}.json`);
  return { mirror: mirror.replace(/\/+$/, ""), seed, isPublic: !root, file };
}

/** A damaged copy counts as absent, and so does one that is older than this release's. */
function keptCopy({ file, seed }: TufRepository): v.InferOutput<typeof keptSchema> | undefined {
  const versionOf = (root = ""): number => tryJson(versionSchema, root)?.signed.version ?? 0;
  const kept = tryJson(keptSchema, readIfPresent(file) ?? "");
  return kept && versionOf(kept.metadata["root.json"]) >= versionOf(seed) ? kept : undefined;
}

async function update(repository: TufRepository, context: Context): Promise<void> {
  const { updateTuf } = await import("./tuf.ts");
  const trusted = keptCopy(repository)?.metadata ?? { "root.json": repository.seed };
  const { metadata, targets } = await updateTuf(repository.mirror, trusted, [TRUSTED_ROOT, SIGNING_CONFIG], context);
  const [root = {}, signingConfig] = [TRUSTED_ROOT, SIGNING_CONFIG].map((name) =>
    tryJson(jsonObjectSchema, targets[name] ?? ""),
  );
  writeAtomically(
    repository.file,
    JSON.stringify({ metadata, trustedRoot: loadTrustedRoot(root, context.cwd), signingConfig }),
  );
}
