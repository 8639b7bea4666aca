import { statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import type { Bundle, Origin } from "../bundle/model.ts";
import type { SourcePin } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import { gitIdentity, isGitReference } from "../git/name.ts";
import { formatGitReference, parseGitReference, withoutLogins } from "../git/reference.ts";
import { splitTag } from "../git/tags.ts";
import { localPathOf, parseReference } from "../oci/reference.ts";
import type { SourceEntry } from "../source/compose/sources.ts";
import { readSource, type Source } from "../source/read.ts";
import { isInside } from "../support/files.ts";
import { defined } from "../support/values.ts";
import { applyPolicy } from "../trust/policy/policy.ts";
import { readableBundle, warnOfRequired } from "./artifact.ts";
import type { ComposeContext, LocatedSource } from "./compose.ts";
import { isFolderReference } from "./folder-reference.ts";
import { requireFolder, requireReachable } from "./git/marketplace.ts";
import { resolveSnapshot } from "./git/reference.ts";
import { fetchSnapshot } from "./git/snapshot.ts";
import { readFetched } from "./git/source.ts";
import { findPin, PINS_FILE, readSourcePins } from "./source-pins.ts";
import { resolveBundle, trustFromOptions, verifyResolved } from "./verified.ts";

interface OpenedSource {
  readonly origin: Pick<Origin, "from" | "version" | "commit" | "digest" | "signedWith">;
  /** A source, which may have sources of its own, or a finished bundle. */
  readonly content: LocatedSource | Bundle;
}

/** One entry of the `sources:` of `parent`. */
export function openSource(entry: SourceEntry, parent: LocatedSource, walk: ComposeContext): Promise<OpenedSource> {
  const isFolder = isFolderReference(entry.from);
  if (!isFolder && !isGitReference(entry.from)) return openBundle(entry, parent, walk);
  if (entry.key ?? entry.identity)
    throw refusal(entry, "has no signature to check", "Take its `key` or `identity` out.");
  return isFolder ? openFolder(entry, parent, walk) : openGit(entry, parent, walk);
}

async function openFolder(
  entry: SourceEntry,
  parent: LocatedSource,
  { session, read }: ComposeContext,
): Promise<OpenedSource> {
  const { checkout } = parent;
  const { plugin } = entry;
  const from = entry.from.replaceAll("\\", "/");
  const folder = pathFrom(parent, entry, from);
  const once = async (readNow: () => Promise<Source>): Promise<Source> => {
    const id = `${folder} ${plugin ?? ""}`;
    const source = read.get(id) ?? (await readNow());
    read.set(id, source);
    return source;
  };
  if (!checkout)
    return { origin: { from }, content: { source: await once(() => readSource(folder, { plugin }, session.context)) } };
  const path = relative(checkout.folder, folder).replaceAll(sep, "/") || ".";
  requireFolder(checkout, path);
  const source = await once(() => readFetched(session, { checkout, locator: { path, plugin } }));
  return { origin: { from, commit: checkout.commit }, content: { source, checkout } };
}

async function openGit(entry: SourceEntry, parent: LocatedSource, walk: ComposeContext): Promise<OpenedSource> {
  const { session } = walk;
  if (statSync(resolve(parent.source.root, entry.from), { throwIfNoEntry: false })?.isDirectory())
    throw refusal(
      entry,
      "is a folder here, and could be a GitHub repository",
      `Write ./${entry.from} or github:${entry.from}.`,
    );
  const reference = parseGitReference(entry.from);
  if (reference.login)
    throw refusal(
      entry,
      "holds credentials, which skilloci.yaml would publish",
      "Take them out, and give them to git's credential helper.",
    );
  if (parent.checkout) requireReachable(reference.repository, parent.checkout.remote);
  const key = { from: formatGitReference(reference), plugin: entry.plugin };
  const resolved = await pinned(key, parent, walk, async () => {
    const { snapshot, tag } = await resolveSnapshot(session, reference, { plugin: entry.plugin });
    return defined({ ...snapshot.locator, version: splitTag(tag)?.version });
  });
  const { repository, commit, digest, path, version, marketplace } = resolved;
  if (gitIdentity(marketplace?.repository ?? repository) !== gitIdentity(reference.repository))
    throw refusal(
      entry,
      `is pinned to another repository in ${PINS_FILE}`,
      "Find out who changed it, then run `skilloci pin --update`.",
    );
  applyPolicy(await session.policy(), { repository, digest, unsigned: true });
  const snapshot = await fetchSnapshot(session, resolved);
  const from = marketplace ? formatGitReference({ repository, path }) : key.from;
  const content = { source: await readFetched(session, snapshot), checkout: snapshot.checkout };
  return { origin: defined({ from, version, commit, digest }), content };
}

async function openBundle(entry: SourceEntry, parent: LocatedSource, walk: ComposeContext): Promise<OpenedSource> {
  const { session } = walk;
  const from = entry.from.trim();
  const typed = parseReference(from);
  if (entry.plugin) throw refusal(entry, "is one bundle, not a marketplace", "Take its `plugin` out.");
  const local = localPathOf(typed.repository);
  const repository = local ? `${local.scheme}:${pathFrom(parent, entry, local.path)}` : typed.repository;
  const [key, trustedRoot] = [entry.key, entry.trustedRoot].map((path) => path && pathFrom(parent, entry, path));
  const trust = await trustFromOptions({ ...entry, key, trustedRoot }, session);
  if (trust.signers.length === 0 && !trust.unsigned && !(await session.policy())) {
    throw new SkillociError("untrusted-signer", `The source ${from} names no signer`, {
      hint: "In skilloci.yaml, give it `key: FILE.pub`, or `identity` and `issuer`, or `allowUnsigned: true`.",
    });
  }
  const { digest } = await pinned({ from }, parent, walk, async () => {
    const resolved = await resolveBundle(session, { ...typed, repository }, { ...trust, repository });
    const { artifact } = await verifyResolved(session, resolved, repository, trust);
    return defined({ repository: typed.repository, version: artifact.index.version, digest: artifact.digest });
  });
  const resolved = await resolveBundle(session, { repository, tag: typed.tag, digest: typed.digest ?? digest });
  const { artifact, verdict } = await verifyResolved(session, resolved, repository, trust);
  warnOfRequired(artifact, session);
  const signer = verdict.signed ? verdict.signer : undefined;
  const signedWith = signer && "publicKey" in signer ? [signer.publicKey] : undefined;
  const origin = defined({ from, digest: artifact.digest, signedWith });
  return { origin, content: await readableBundle(artifact, session) };
}

/** A nested source's own pin, else the top source's, else, for `pin`, a new one. */
async function pinned(
  key: Omit<SourcePin, "resolved">,
  { source: { root, bundle } }: LocatedSource,
  { top, pinning }: ComposeContext,
  resolveNow: () => Promise<SourcePin["resolved"]>,
): Promise<SourcePin["resolved"]> {
  const brought = root === top ? undefined : findPin(readSourcePins(root), key);
  if (brought) return brought.resolved;
  const known = findPin(pinning ? [...pinning.used, ...pinning.kept] : readSourcePins(top), key);
  const resolved = known?.resolved ?? (pinning && !pinning.isRetrospect ? await resolveNow() : undefined);
  if (!resolved) {
    throw new SkillociError("unpinned", `The source ${key.from} of ${bundle.name} is not pinned`, {
      hint: `Run \`skilloci pin\` in that source, and commit ${PINS_FILE}.`,
    });
  }
  if (pinning && !findPin(pinning.used, key)) pinning.used.push(defined({ ...key, resolved }));
  return resolved;
}

/** A fetched repository may name only what lies inside it. */
function pathFrom({ source, checkout }: LocatedSource, entry: SourceEntry, written: string): string {
  const path = resolve(source.root, written);
  if (!checkout || isInside(checkout.folder, path)) return path;
  throw refusal(entry, `reaches outside ${checkout.remote.repository}`, "Tell its author.");
}

function refusal({ from }: SourceEntry, problem: string, hint: string): SkillociError {
  return new SkillociError("invalid-input", `The source ${withoutLogins(from)} ${problem}`, { hint });
}
