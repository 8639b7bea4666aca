import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { Context } from "../../context.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { readKeySigner } from "../../trust/signer.ts";
import { readTrustFile } from "../../trust/trust-file.ts";
import type { Release } from "../release.ts";

/** What the site's publisher tells a newcomer. */
export interface Intro {
  /** Markdown. */
  readonly text: string;
  /** Who is behind each public key or keyless identity. */
  readonly signers: ReadonlyMap<string, string>;
}

const headerSchema = v.strictObject({ signers: v.optional(recordOf(v.string(), v.string()), {}) });
const IDENTITY = /^https:\/\/|^[^/\\]+@[^/\\]+$/;

export function readIntro(file: string | undefined, { cwd }: Context): Intro {
  if (file === undefined) return { text: "", signers: new Map() };
  const path = resolve(cwd, file);
  const { data, body } = parseFrontmatter(readTrustFile(path, file), file);
  const hint = "It takes only `signers`, with lines such as `Platform team: team.pub`.";
  const { signers } = validate(headerSchema, data, { what: `The frontmatter of ${file}`, hint });
  const idOf = (given: string): string =>
    IDENTITY.test(given) ? given : readKeySigner(given, dirname(path)).publicKey;
  return { text: body.trim(), signers: new Map(Object.entries(signers).map(([name, given]) => [idOf(given), name])) };
}

export function signerName({ signers }: Intro, { signer }: Release): string | undefined {
  return signers.get("publicKey" in signer ? signer.publicKey : signer.identity);
}
