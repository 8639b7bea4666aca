import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { offeredByRepository } from "../catalog/offer.ts";
import { openCatalog } from "../catalog/open.ts";
import type { CatalogTrustOptions } from "../catalog/signers.ts";
import { buildSite } from "../catalog/site/build.ts";
import { readIntro } from "../catalog/site/intro.ts";
import { pagePath } from "../catalog/site/layout.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { withSession } from "../session.ts";
import { realPathOf } from "../support/files.ts";

export interface WriteCatalogSiteOptions
  extends CommonOptions,
    RegistryOptions,
    Omit<CatalogTrustOptions, "allowUnsigned"> {
  readonly reference: string;
  /** The folder. Other files in it are left alone. */
  readonly out: string;
  /** A Markdown file that tells a newcomer how to get skilloci and the key. Its frontmatter may name the `signers`. */
  readonly intro?: string;
  /** Also serve the skills at `.well-known/agent-skills/`, for installers that check no signature. */
  readonly wellKnown?: boolean;
  /** Write nothing if a bundle cannot be read. */
  readonly strict?: boolean;
  readonly dryRun?: boolean;
  /** Back up and replace files that are in the way. */
  readonly force?: boolean;
}

export interface WriteCatalogSiteResult {
  /** The catalogue's. */
  readonly digest: string;
  /** The absolute path of the front page. */
  readonly index: string;
  /** `page` is relative to the folder. */
  readonly bundles: readonly { readonly name: string; readonly repository: string; readonly page: string }[];
  /** With `wellKnown`: how many skills its index has. */
  readonly wellKnownSkills?: number;
  readonly dryRun: boolean;
}

/** Verifies a catalogue, and writes a static website of the bundles that the policy allows. */
export function writeCatalogSite(options: WriteCatalogSiteOptions): Promise<WriteCatalogSiteResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const folder = realPathOf(resolve(context.cwd, options.out));
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new SkillociError("invalid-input", `${folder} is not a folder`, { hint: "Name a folder with --out." });
    }
    const intro = readIntro(options.intro, context);
    const catalog = await openCatalog(session, options.reference, options);
    const listed = [...(await catalog.read("current")), ...(await catalog.read("other"))];
    const offered = offeredByRepository(catalog.reader.policy, listed);
    context.step("Reading the bundles");
    const { files, wellKnownSkills } = await buildSite(session, { catalog, intro }, offered, options);
    files.writeTo(folder, options, context);
    return {
      digest: catalog.digest,
      index: join(folder, "index.html"),
      bundles: offered.map(([first]) => ({ name: first.name, repository: first.repository, page: pagePath(first) })),
      wellKnownSkills,
      dryRun: options.dryRun ?? false,
    };
  });
}
