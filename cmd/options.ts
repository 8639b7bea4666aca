import type { RegistryOptions } from "../lib/oci/open.ts";
import type { ScopeOptions } from "../lib/project/workspace.ts";
import type { SigningOptions } from "../lib/trust/sign.ts";
import type { TrustOptions } from "../lib/trust/signer.ts";
import type { Invocation } from "./command.ts";
import type { Flags } from "./flags.ts";

export function registryOptions(flags: Flags): RegistryOptions {
  return { plainHttp: flags["plain-http"], caFile: flags["ca-file"] };
}

export function scopeOptions(flags: Flags): ScopeOptions {
  return { global: flags.global, project: flags.project };
}

export function writeOptions(flags: Flags): { dryRun?: boolean; force?: boolean } {
  return { dryRun: flags["dry-run"], force: flags.force };
}

export function trustOptions(flags: Flags): TrustOptions {
  return {
    key: flags.key,
    identity: flags.identity,
    issuer: flags.issuer,
    sourceRepository: flags["source-repository"],
    trustedRoot: flags["trusted-root"],
    allowUnsigned: flags["allow-unsigned"],
    policy: flags.policy,
    signersFromPolicy: flags["signers-from-policy"],
  };
}

export function signingOptions({ flags, terminal }: Invocation): SigningOptions {
  return {
    key: flags.key,
    keyless: flags.keyless,
    unsigned: flags.unsigned,
    fulcioUrl: flags["fulcio-url"],
    rekorUrl: flags["rekor-url"],
    signingConfig: flags["signing-config"],
    timestampUrl: flags["timestamp-url"],
    trustedRoot: flags["trusted-root"],
    password: terminal.interactive ? () => terminal.password("Password for the signing key") : undefined,
  };
}
