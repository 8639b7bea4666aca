import baseStyle from "../../../embedded/site/base.css?text";
import bundleStyle from "../../../embedded/site/bundle-page.css?text";
import indexStyle from "../../../embedded/site/index-page.css?text";
import readmeStyle from "../../../embedded/site/readme.css?text";
import script from "../../../embedded/site/site.js?browser";
import { messageOf } from "../../errors.ts";
import { Repository, readArtifact, readableBundle } from "../../resolve/artifact.ts";
import type { Session, SessionOptions } from "../../session.ts";
import { mapInParallel } from "../../support/parallel.ts";
import type { Release, Releases } from "../release.ts";
import { withSubsession } from "../subsession.ts";
import { bundlePage } from "./bundle-page.ts";
import { codePage } from "./code-page.ts";
import { type Details, readDetails } from "./details.ts";
import { SiteFiles } from "./files.ts";
import { indexPage } from "./index-page.ts";
import { codePagePath, SCRIPT_PATH, START_PATH, STYLE_PATH, versionPagePath, type Website } from "./layout.ts";
import { startPage } from "./start-page.ts";
import { WellKnownIndex } from "./well-known.ts";

const BUNDLES_AT_ONCE = 4;
/** Older ones are not downloaded. */
const VERSIONS_READ = 10;

/** A version that is not read still gets a page, from what the catalogue says of it. */
export async function buildSite(
  session: Session,
  site: Website,
  offered: readonly Releases[],
  options: SessionOptions & { readonly wellKnown?: boolean; readonly strict?: boolean },
): Promise<{ files: SiteFiles; wellKnownSkills?: number }> {
  const { context } = session;
  const current = offered.map(([first]) => first);
  const files = new SiteFiles(session.scratch());
  const wellKnown = options.wellKnown ? new WellKnownIndex(current, files, context) : undefined;
  files.add("index.html", indexPage(site, current, wellKnown !== undefined));
  files.add(START_PATH, startPage(site));
  files.add(SCRIPT_PATH, script);
  files.add(STYLE_PATH, [baseStyle, indexStyle, bundleStyle, readmeStyle].join("\n"));

  const read = (release: Release, served: WellKnownIndex | undefined): Promise<Details | undefined> =>
    withSubsession(session, options, (own) => readBundle(own, release, served)).catch((error: unknown) => {
      if (options.strict) throw error;
      context.warn(`${release.repository}:${release.tag} could not be read: ${messageOf(error)}`);
      return undefined;
    });
  await mapInParallel(offered, BUNDLES_AT_ONCE, async (releases) => {
    for (const [age, release] of releases.entries()) {
      const details = age < VERSIONS_READ ? await read(release, age === 0 ? wellKnown : undefined) : undefined;
      const path = versionPagePath(release, releases);
      files.add(path, bundlePage(site, release, releases, details));
      if (details?.code.length) files.add(codePagePath(release), codePage(site, release, path, details.code));
    }
  });
  return { files, wellKnownSkills: wellKnown?.finish() };
}

/** By the digest in the signed catalogue, so the bytes are those that its publisher verified. */
async function readBundle(session: Session, release: Release, wellKnown: WellKnownIndex | undefined): Promise<Details> {
  const repository = new Repository(release.repository, session);
  const artifact = await readArtifact(repository, await repository.manifest(release.digest), session);
  await wellKnown?.add(release, await readableBundle(artifact, session));
  return readDetails(session, release, artifact);
}
