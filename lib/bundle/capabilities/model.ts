import { digestOf } from "../../support/digest.ts";
import type { Access } from "../access.ts";
import { canonicalJson } from "../config.ts";

/** The weightiest come first. */
export const KINDS = [
  "signer",
  "hook",
  "server",
  "access",
  "inline-code",
  "host",
  "secret",
  "setting",
  "tool",
  "allowed-tool",
  "router",
  "adapter-file",
  "workflow",
  "script",
  "data",
  "package",
] as const;

/** Something that a bundle can run or reach, or someone whom it makes you trust. */
export interface Capability {
  readonly kind: (typeof KINDS)[number];
  readonly name: string;
  readonly detail: string;
  /** Of all that decides what it does, so it differs even where `detail` does not. */
  readonly digest: string;
  /** The part that it belongs to, as `KIND:NAME`. */
  readonly part?: string;
  /** Set for a server that fetches code which nothing pins. */
  readonly unpinned?: true;
  /** What the part declares, for the kind `access`. */
  readonly access?: Access;
}

/** A restriction that one part sets or is under. To weaken it needs a yes, as a new capability does. */
export interface Limit {
  readonly part: string;
  /** Tells the limits of one part apart. */
  readonly id: string;
  /** What a review says of the part when the limit is gone. */
  readonly dropped: string;
  /** What it applies to, which must not shrink. `*` is everything. */
  readonly covers?: readonly string[];
  /** What it lets through, which must not grow. */
  readonly allows?: readonly string[];
  /** Leads the list of what `covers` lost or `allows` gained. */
  readonly weakened?: string;
  /** Set where the part itself is the limit, so that its going is a loss too. */
  readonly guard?: true;
  /** Set for the limits of a required guard. */
  readonly required?: true;
}

/** What the chosen parts of a bundle can do. It is plain JSON, so it can be stored. */
export interface Capabilities {
  readonly list: readonly Capability[];
  readonly limits: readonly Limit[];
  /** The chosen parts. */
  readonly parts: readonly string[];
  /** The parts that the bundle has, and that were excluded by name. */
  readonly excluded?: readonly string[];
}

export const NO_CAPABILITIES: Capabilities = { list: [], limits: [], parts: [] };

interface CapabilityFields extends Pick<Capability, "part" | "unpinned"> {
  /** All that decides what it does. Default: its detail. */
  readonly substance?: unknown;
}

export function capability(
  kind: Capability["kind"],
  name: string,
  detail: string,
  more: CapabilityFields = {},
): Capability {
  const { substance = detail, part, unpinned } = more;
  // Only an object has keys to sort, and scripts come by the thousand.
  const json = typeof substance === "string" ? JSON.stringify : canonicalJson;
  const digest = digestOf(json([kind, name, substance]));
  return { kind, name, detail, digest, ...(part && { part }), ...(unpinned && { unpinned }) };
}

/** No signers: the bundle is unsigned. */
export function withSigners(capabilities: Capabilities, signers: readonly string[]): Capabilities {
  const trusted =
    signers.length > 0
      ? [...new Set(signers)].map((signer) => capability("signer", signer, ""))
      : [capability("signer", "nobody", "the bundle is unsigned")];
  return { ...capabilities, list: [...trusted, ...capabilities.list] };
}

/** `agent:x` as a person says it: `subagent x`. */
export function titleOfPart(part: string): string {
  return part.replace(/^agent:/, "subagent:").replace(":", " ");
}
