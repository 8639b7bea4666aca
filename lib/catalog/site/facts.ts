import { basename } from "node:path/posix";
import type { Origin } from "../../bundle/model.ts";
import { describeDeprecation } from "../../trust/deprecation.ts";
import { describeSigner } from "../../trust/signer.ts";
import type { Release, Releases } from "../release.ts";
import { isSignerOf } from "../signers.ts";
import type { Details } from "./details.ts";
import { count, type Html, html } from "./html.ts";
import { signerName } from "./intro.ts";
import { versionPagePath, type Website } from "./layout.ts";

/** The column beside a bundle's description. */
export function facts(site: Website, release: Release, releases: Releases, details: Details | undefined): Html {
  const { license, origins, repository, digest } = release;
  const fact = (title: string, body: Html | string): Html => html`<dt>${title}</dt><dd>${body}</dd>\n`;
  const tokens = details && `About ${count(details.tokens.total, "token")} in every conversation`;
  const versions = releases.map((other) => version(site, other, release, versionPagePath(other, releases)));
  return html`<aside id="facts" aria-label="Signer and versions"><dl>
${fact("Signed by", signer(site, release))}
${details?.author && fact("Author, as the bundle says", details.author)}
${fact("Licence", license ?? (details?.licenceFile ? `See ${details.licenceFile} in the bundle` : "Not stated"))}
${tokens && fact("Context", tokens)}
${origins.length > 0 && fact("Built from", html`<ul>${origins.map(origin)}</ul>`)}
${fact("Versions", html`<ul>${versions}</ul>`)}
${fact("Repository", html`<code>${repository}</code>`)}
${fact("Digest", html`<code>${digest}</code>`)}
</dl></aside>`;
}

/** By the publisher's name for them, else by their key file. */
function signer({ intro, catalog }: Website, release: Release): Html {
  const id = describeSigner(release.signer);
  const named = catalog.reader.signers.find((one) => "publicKey" in one.signer && isSignerOf(release, one.signer));
  const file = named?.words.at(-1)?.replace(/^.*[/\\=]/, "");
  const name = signerName(intro, release) ?? (file && `The owner of ${file}`);
  return name ? html`${name} <small>${id}</small>` : html`${id}`;
}

function origin({ name, version, from, commit, license }: Origin): Html {
  return html`<li>${name} ${version ?? commit?.slice(0, 12)} <small>${license ?? "Licence not stated"}<br>${from}</small></li>`;
}

function version(site: Website, release: Release, shown: Release, path: string): Html {
  const { tag, digest, deprecated } = release;
  const title =
    release === shown ? html`<b aria-current="page">${tag}</b>` : html`<a href="${basename(path)}">${tag}</a>`;
  const isOther = describeSigner(release.signer) !== describeSigner(shown.signer);
  const signedBy = isOther && html`<br>signed by ${signerName(site.intro, release) ?? describeSigner(release.signer)}`;
  return html`<li>${title} <small>${digest.slice(0, "sha256:".length + 12)}${signedBy}${deprecated && html`<br>This version ${describeDeprecation(deprecated)}`}</small></li>`;
}
