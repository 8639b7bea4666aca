import { dirname, resolve } from "node:path";
import { SkillociError } from "../../errors.ts";
import { isGit } from "../../git/name.ts";
import { localPathOf, parseReference } from "../../oci/reference.ts";
import { validate } from "../../support/validate.ts";
import { unlessEmpty } from "../../support/values.ts";
import { parsePublicKey } from "../public-key.ts";
import { countParties, readIdentitySigner, readKeySigner, type Signer } from "../signer.ts";
import { readTrustFile } from "../trust-file.ts";
import type { Include, MandatoryBundle, PolicyFile, Rule } from "./policy.ts";
import { normalRepository } from "./prefix.ts";
import { parsePolicyReference } from "./reference.ts";
import { type IncludeEntry, MAX_POLICY_BYTES, policySchema, type RuleEntry, type SignerEntry } from "./schema.ts";

/** Where a policy's text came from. */
interface PolicySource {
  readonly path: string;
  /** Absent for a published policy, which may name no file. */
  readonly folder?: string;
  /** Told of each further file, before it is read. */
  readonly onFile?: (path: string) => void;
}

const HINT = "Correct the policy; nothing is installed until it is valid. docs/guides/policy.md describes its fields.";

export async function readPolicyFile(path: string, onFile?: PolicySource["onFile"]): Promise<PolicyFile> {
  const { readJsonc, readYaml } = await import("../../support/documents.ts");
  const read = path.toLowerCase().endsWith(".json") ? readJsonc : readYaml;
  const document = read(readTrustFile(path, path, undefined, MAX_POLICY_BYTES), path);
  return readPolicy(document, { path, folder: dirname(path), onFile });
}

export async function readPolicy(document: unknown, source: PolicySource): Promise<PolicyFile> {
  const { path } = source;
  const { include, rules, revoked, expires, install } = validate(policySchema, document, { what: path, hint: HINT });
  if (!rules && !include?.length && !install && Object.keys(revoked ?? {}).length === 0)
    throw invalid(source, "rules: missing");
  const resolved = rules && (await Promise.all(rules.map((rule, index) => readRule(rule, source, `rules.${index}`))));
  const prefixes = resolved?.map(({ prefix }) => prefix) ?? [];
  const repeated = prefixes.findIndex((prefix, index) => prefixes.indexOf(prefix) < index);
  if (repeated !== -1) throw invalid(source, `rules.${repeated}: an earlier rule has the same prefix; merge the two`);
  const keys = (revoked?.keys ?? []).map(async ({ reason, ...entry }, index) => {
    const signer = await at(source, `revoked.keys.${index}`, () => readSigner(entry, source));
    return ["publicKey" in signer ? signer.publicKey : "", reason ?? undefined] as const;
  });
  const revokedKeys = new Map(await Promise.all(keys));
  const packages = (revoked?.packages ?? []).map((entry, index) =>
    at(source, `revoked.packages.${index}`, async () => (await import("./packages.ts")).readRevokedPackage(entry)),
  );
  return {
    path,
    rules: resolved,
    revokedDigests: new Map(
      revoked?.digests?.map((one) =>
        typeof one === "string" ? [one, undefined] : [one.digest, one.reason ?? undefined],
      ),
    ),
    revokedKeys,
    revokedPackages: await Promise.all(packages),
    expires,
    install: unlessEmpty(await readInstall(install ?? [], source)),
    includes: await Promise.all((include ?? []).map((entry, index) => readInclude(entry, source, `include.${index}`))),
  };
}

/** The reverse of `readPolicy`, with every key and trusted root written out. An earlier release can read it if it uses nothing new. */
export function documentOf(file: PolicyFile): object {
  const { includes, rules } = file;
  const install = file.install?.map(({ reference }) => reference);
  const revoked = {
    digests: Array.from(file.revokedDigests, ([digest, reason]) => (reason ? { digest, reason } : digest)),
    keys: Array.from(file.revokedKeys, ([publicKey, reason]) => ({ publicKey, reason })),
    packages: unlessEmpty(file.revokedPackages.map(({ purl, versions, reason }) => ({ purl, versions, reason }))),
  };
  return { include: includes.length > 0 ? includes : undefined, rules, revoked, install };
}

async function readRule(entry: RuleEntry, source: PolicySource, where: string): Promise<Rule> {
  const { prefix, allowUnsigned } = entry;
  if (entry.signers === undefined && !allowUnsigned) throw invalid(source, `${where}.signers: missing`);
  const signers = Array.isArray(entry.signers) ? await readSigners(entry.signers, source, `${where}.signers`) : "any";
  const threshold = readThreshold(entry, signers === "any" ? [] : signers, source, where);
  if (allowUnsigned && (threshold || entry.require?.some((one) => one === "sbom" || one === "provenance")))
    throw invalid(source, `${where}: \`threshold\` and \`require\` need signatures, so leave out \`allowUnsigned\``);
  return {
    prefix: await at(source, `${where}.prefix`, () => normalRepository(prefix.replace(/\/$/, ""))),
    ...{ signers, allowUnsigned, threshold, deny: entry.deny ?? undefined, require: entry.require ?? undefined },
  };
}

async function readInclude(entry: IncludeEntry, source: PolicySource, where: string): Promise<Include> {
  const { publishedAs, maxAge } = entry;
  const signers = await readSigners(entry.signers, source, `${where}.signers`);
  if (publishedAs !== undefined) await at(source, `${where}.publishedAs`, () => parsePolicyReference(publishedAs));
  const from = await at(source, `${where}.from`, () => {
    const { repository, tag } = parsePolicyReference(entry.from);
    const local = localPathOf(repository);
    return `${local ? `${local.scheme}:${locate(local.path, source)}` : repository}:${tag}`;
  });
  return { from, publishedAs, signers, threshold: readThreshold(entry, signers, source, where), maxAge };
}

async function readInstall(entries: readonly string[], source: PolicySource): Promise<MandatoryBundle[]> {
  const bundles: MandatoryBundle[] = [];
  for (const [index, text] of entries.entries()) {
    await at(source, `install.${index}`, () => {
      if (isGit(text)) throw new SkillociError("invalid-input", "must be a signed bundle, and not a git source");
      const { repository: named, tag, range, digest } = parseReference(text);
      const local = localPathOf(named);
      const repository = local ? `${local.scheme}:${locate(local.path, source)}` : named;
      if (bundles.some((one) => one.repository === repository))
        throw new SkillociError("invalid-input", "an earlier entry names the same repository");
      const selector = [range ?? tag].flatMap((one) => (one ? `:${one}` : [])).join("") + (digest ? `@${digest}` : "");
      bundles.push({ reference: repository + selector, repository, wanted: digest ?? range ?? tag });
    });
  }
  return bundles;
}

/** Undefined for one, which is the default. */
function readThreshold(
  { threshold = 1 }: Pick<RuleEntry, "threshold">,
  signers: readonly Signer[],
  source: PolicySource,
  where: string,
): number | undefined {
  const [needed, listed] = [Number(threshold), countParties(signers)];
  if (needed === 1) return undefined;
  if (needed <= listed) return needed;
  throw invalid(source, `${where}.threshold: needs ${needed} different signers, and \`signers\` lists ${listed}`);
}

function readSigners(entries: readonly SignerEntry[], source: PolicySource, where: string): Promise<Signer[]> {
  return Promise.all(entries.map((entry, index) => at(source, `${where}.${index}`, () => readSigner(entry, source))));
}

async function readSigner(entry: SignerEntry, source: PolicySource): Promise<Signer> {
  const { key, publicKey, trustedRoot } = entry;
  const { folder = "" } = source;
  const files = [key, trustedRoot].flatMap((file) => (typeof file === "string" ? locate(file, source) : []));
  for (const file of files) source.onFile?.(file);
  const alone = Object.keys(entry).length === 1;
  if (key !== undefined && alone) return readKeySigner(key, folder);
  if (publicKey !== undefined && alone) return { publicKey: parsePublicKey(publicKey, "publicKey") };
  if (key === undefined && publicKey === undefined && Object.keys(entry).length > 0)
    return readIdentitySigner(entry, folder);
  throw new SkillociError("invalid-input", "give one of `key`, `publicKey`, or `identity` with `issuer`");
}

function locate(file: string, { folder }: PolicySource): string {
  if (folder !== undefined) return resolve(folder, file);
  throw new SkillociError("invalid-input", "a published policy cannot name a file or folder");
}

/** Names the field in whatever goes wrong. */
async function at<Value>(source: PolicySource, where: string, read: () => Value | Promise<Value>): Promise<Value> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    throw invalid(source, `${where}: ${error.message}`, ...error.details);
  }
}

function invalid({ path }: PolicySource, ...details: string[]): SkillociError {
  return new SkillociError("invalid-input", `${path} is not valid`, { details, hint: HINT });
}
