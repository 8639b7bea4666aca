import { shellWord } from "../support/programs.ts";
import { type Policy, policyNamesSigners } from "../trust/policy/policy.ts";
import type { Release } from "./release.ts";
import { isSignerOf, type NamedSigner } from "./signers.ts";

/** The signers and flags that the user gave to the search. */
export interface Reader {
  readonly policy: Policy | undefined;
  readonly signers: readonly NamedSigner[];
  /** Further flags that `pull` will need, such as `--plain-http`. */
  readonly words: readonly string[];
}

export interface PullLine {
  /** For a POSIX shell. */
  readonly command: string;
  /** Who vouches for the signer. With `nobody`, `pull` refuses until the user adds one. */
  readonly trustedBy: "policy" | "flags" | "nobody";
}

/** Only signers that the reader named get into the line, so a catalogue cannot make anyone trust a key. */
export function pullLine(release: Release, { policy, signers, words }: Reader): PullLine {
  const byPolicy = policyNamesSigners(policy, release);
  const named = byPolicy ? undefined : signers.find(({ signer }) => isSignerOf(release, signer));
  const line = ["skilloci", "pull", `${release.repository}:${release.tag}`, ...(named?.words ?? []), ...words];
  return { command: line.map(shellWord).join(" "), trustedBy: byPolicy ? "policy" : named ? "flags" : "nobody" };
}
