import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { canonicalHost, prefixesOf, splitRepository } from "../reference.ts";
import {
  type AuthEntry,
  type AuthFile,
  authFilePaths,
  helperFor,
  parseAuthFile,
  readAuthFile,
  scopeOfKey,
} from "./auth-file.ts";
import type { Credential } from "./credential.ts";

/** The environment first, then Docker's and podman's files. Host and port are compared exactly. */
export async function findCredential(
  repository: string,
  context: Context,
  timeout?: number,
): Promise<Credential | undefined> {
  const inline = Buffer.from(context.env.DOCKER_AUTH_CONFIG ?? "");
  let found =
    fromEnvironment(splitRepository(repository).host, context) ??
    (await fromFile(parseAuthFile(inline, "DOCKER_AUTH_CONFIG"), "DOCKER_AUTH_CONFIG", repository, context, timeout));
  for (const path of authFilePaths(context))
    found ??= await fromFile(readAuthFile(path), path, repository, context, timeout);
  return found;
}

/** The login is tied to one host, because a lockfile in a pull request can name any. */
function fromEnvironment(host: string, { env }: Context): Credential | undefined {
  const {
    SKILLOCI_REGISTRY: registry,
    SKILLOCI_REGISTRY_USERNAME: username,
    SKILLOCI_REGISTRY_PASSWORD: password,
  } = env;
  if (!password || (registry && canonicalHost(registry) !== host)) return undefined;
  if (registry && username)
    return { source: "SKILLOCI_REGISTRY_PASSWORD", username, password: password.replace(/\r?\n$/, "") };
  throw new SkillociError("invalid-input", "SKILLOCI_REGISTRY_PASSWORD is set without its host or its user", {
    hint: "Also set SKILLOCI_REGISTRY to the host that it is for, and SKILLOCI_REGISTRY_USERNAME.",
  });
}

async function fromFile(
  file: AuthFile,
  source: string,
  repository: string,
  context: Context,
  timeout: number | undefined,
): Promise<Credential | undefined> {
  const { host } = splitRepository(repository);
  const helper = helperFor(file, host);
  const kept = helper && (await (await import("./helper.ts")).getFromHelper(helper, host, context, timeout));
  if (kept) return kept;
  const entries = Object.entries(file.auths ?? {});
  return prefixesOf(repository)
    .flatMap((prefix) => entries.filter(([key]) => scopeOfKey(key) === prefix))
    .map(([, entry]) => credentialOf(entry, source))
    .find(({ password, identityToken, registryToken }) => password || identityToken || registryToken);
}

function credentialOf(entry: AuthEntry, source: string): Credential {
  const [, username, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(entry.auth ?? "", "base64").toString()) ?? [];
  return {
    source,
    username: username ?? entry.username ?? undefined,
    password: password ?? entry.password ?? undefined,
    identityToken: entry.identitytoken ?? undefined,
    registryToken: entry.registrytoken ?? undefined,
  };
}
