import parseExpression from "spdx-expression-parse";
import type { PinnedHash } from "../pins/hashes.ts";
import { publicUrl } from "../support/public-url.ts";
import { unlessEmpty } from "../support/values.ts";

/** The fields of CycloneDX 1.6 that we write: https://cyclonedx.org/docs/1.6/json/ */
export interface Sbom {
  readonly bomFormat: "CycloneDX";
  readonly specVersion: "1.6";
  readonly serialNumber: string;
  readonly version: 1;
  readonly metadata: { readonly component: SbomComponent };
  readonly components: readonly SbomComponent[];
  readonly dependencies: readonly { readonly ref: string; readonly dependsOn: readonly string[] }[];
}

export interface SbomComponent {
  readonly "bom-ref": string;
  readonly type: "application" | "library" | "container" | "file";
  readonly name: string;
  readonly version?: string;
  readonly description?: string;
  readonly purl?: string;
  readonly hashes?: readonly { readonly alg: string; readonly content: string }[];
  readonly licenses?: readonly ({ readonly expression: string } | { readonly license: { readonly name: string } })[];
  readonly externalReferences?: readonly { readonly type: string; readonly url: string }[];
  readonly properties?: readonly { readonly name: string; readonly value: string }[];
}

/** A component, and the `bom-ref` of each that it depends on. */
export interface GraphNode {
  readonly component: SbomComponent;
  readonly dependsOn: readonly string[];
}

const HEX_DIGITS: Readonly<Record<string, number>> = { sha1: 40, sha256: 64, sha384: 96, sha512: 128 };

export function hashesOf(hashes: readonly PinnedHash[]): SbomComponent["hashes"] {
  const whole = hashes.filter(({ algorithm, hex }) => /^[a-f0-9]+$/.test(hex) && hex.length === HEX_DIGITS[algorithm]);
  return unlessEmpty(whole.map(({ algorithm, hex }) => ({ alg: algorithm.replace("sha", "SHA-"), content: hex })));
}

/** Authors also write `Proprietary` or `See LICENSE.txt`, which are no SPDX expressions. */
export function licensesOf(license: string | undefined): SbomComponent["licenses"] {
  if (!license) return undefined;
  try {
    parseExpression(license);
    return [{ expression: license }];
  } catch {
    return [{ license: { name: license } }];
  }
}

export function referencesOf(byType: Record<string, string | undefined>): SbomComponent["externalReferences"] {
  return unlessEmpty(
    Object.entries(byType).flatMap(([type, text]) => {
      const url = text && publicUrl(text);
      return url ? [{ type, url }] : [];
    }),
  );
}

export function propertiesOf(fields: Record<string, string | undefined>): SbomComponent["properties"] {
  return unlessEmpty(
    Object.entries(fields).flatMap(([name, value]) => (value ? [{ name: `skilloci:${name}`, value }] : [])),
  );
}
