import type { Origin } from "../../bundle/model.ts";
import { describeDeprecation } from "../../trust/deprecation.ts";
import { describeSigner } from "../../trust/signer.ts";
import type { OpenedCatalog } from "../open.ts";
import { type PullLine, pullLine } from "../pull-line.ts";
import type { CatalogCapability, CatalogPart, Release, Releases } from "../release.ts";
import type { Details } from "./details.ts";
import { harnessSection } from "./harness-table.ts";
import { count, type Html, html } from "./html.ts";
import { tags } from "./index-page.ts";
import { groupByKind, nounOf, page, SITE_TITLE } from "./layout.ts";
import { renderReadme } from "./markdown.ts";

const TRUST_NOTES: Readonly<Record<PullLine["trustedBy"], string>> = {
  policy: "Your organisation's policy says who may sign this bundle.",
  flags: "Confirm the signer with your platform team, and get any key file from them, not from a web page.",
  nobody: "This line needs the signer's --key or --identity, unless your policy names them. Ask the publisher.",
};
const CAPABILITY_TITLES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    hook: "Hooks, which run by themselves",
    server: "MCP servers",
    access: "All that a hook or server may reach",
    "inline-code": "Commands inside its text",
    workflow: "Workflows, which the harness runs",
    host: "Hosts that it reaches",
    secret: "Secrets that it is given",
    tool: "Tools that its servers offer",
    "allowed-tool": "Tools that it uses without asking",
    router: "Text in every conversation",
    "adapter-file": "Files for one harness",
    script: "Scripts",
    data: "Files that its scripts may read",
  }),
);
const OPEN_UP_TO = 8;
const ALWAYS_OPEN = ["hook", "server", "access", "allowed-tool"];

/** Without `details`, the bundle itself could not be read. */
export function bundlePage(catalog: OpenedCatalog, releases: Releases, details: Details | undefined): string {
  const [release] = releases;
  const { name, tag, description, deprecated, parts, capabilities } = release;
  const { command, trustedBy } = pullLine(release, catalog.reader);
  const sections = [
    { id: "parts", title: "What is inside", body: partList(parts) },
    { id: "runs", title: "What it can run", body: capabilityList(capabilities) },
    details && { id: "harnesses", title: "What each harness gets", body: harnessSection(details.harnesses) },
    details?.readme && { id: "readme", title: "README", body: renderReadme(details.readme) },
  ].flatMap((section) => section || []);
  const main = html`<div class="title">
<a class="back" href="../index.html">← All bundles</a>
<h1>${name} <span class="version">${tag}</span></h1>
${description && html`<p class="lead">${description}</p>`}${tags(release)}${deprecated && html`<p class="note">This version ${describeDeprecation(deprecated)}</p>`}
</div>
<section class="install" aria-label="Install">
<div class="command"><code>${command}</code><button type="button" data-copy="${command}" aria-live="polite" hidden>Copy</button></div>
<p class="note">Run it in your project. ${TRUST_NOTES[trustedBy]}</p>
</section>
<nav aria-label="On this page">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}<a href="#facts">Signer and versions</a></nav>
<div class="columns"><div>
${sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>\n${body}</section>\n`)}
${!details && html`<p class="note">The bundle could not be read when this site was written, so its README is missing.</p>`}
</div>${facts(releases, details)}</div>`;
  return page({ title: `${name} · ${SITE_TITLE}`, root: "../", catalog, main });
}

function partList(parts: readonly CatalogPart[]): Html {
  return html`${groupByKind(parts).map(
    ([kind, group]) =>
      html`<h3>${count(group.length, nounOf(kind))}</h3>
<dl class="rows">${group.map(({ name, description }) => row(name, description))}</dl>`,
  )}`;
}

function capabilityList(capabilities: readonly CatalogCapability[]): Html {
  if (capabilities.length === 0) return html`<p>Nothing. It has no hooks, servers or scripts.</p>`;
  return html`${groupByKind(capabilities).map(
    ([kind, group]) =>
      html`<details${(group.length <= OPEN_UP_TO || ALWAYS_OPEN.includes(kind)) && " open"}><summary>${CAPABILITY_TITLES.get(kind) ?? kind} (${group.length})</summary>
<dl class="rows code">${group.map(({ name, detail }) => row(name, detail))}</dl></details>`,
  )}`;
}

function row(name: string, text: string | undefined): Html {
  return html`<div><dt>${name}</dt><dd>${text}</dd></div>\n`;
}

function facts(releases: Releases, details: Details | undefined): Html {
  const [{ signer, license, origins, repository, digest }] = releases;
  const fact = (title: string, body: Html | string): Html => html`<dt>${title}</dt><dd>${body}</dd>\n`;
  const tokens = details && `About ${count(details.tokens.total, "token")} in every conversation`;
  return html`<aside id="facts" aria-label="Signer and versions"><dl>
${fact("Signed by", describeSigner(signer))}
${fact("Licence", license ?? (details?.licenceFile ? `See ${details.licenceFile} in the bundle` : "Not stated"))}
${tokens && fact("Context", tokens)}
${origins.length > 0 && fact("Built from", html`<ul>${origins.map(origin)}</ul>`)}
${fact("Versions", html`<ul>${releases.map((release) => version(release, signer))}</ul>`)}
${fact("Repository", html`<code>${repository}</code>`)}
${fact("Digest", html`<code>${digest}</code>`)}
</dl></aside>`;
}

function origin({ name, version, from, commit, license }: Origin): Html {
  return html`<li>${name} ${version ?? commit?.slice(0, 12)} <small>${license ?? "Licence not stated"}<br>${from}</small></li>`;
}

function version({ tag, digest, signer, deprecated }: Release, usual: Release["signer"]): Html {
  const name = describeSigner(signer);
  const signedBy = name !== describeSigner(usual) && html`<br>signed by ${name}`;
  return html`<li>${tag} <small>${digest.slice(0, "sha256:".length + 12)}${signedBy}${deprecated && html`<br>This version ${describeDeprecation(deprecated)}`}</small></li>`;
}
