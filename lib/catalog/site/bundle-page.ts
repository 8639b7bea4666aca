import { basename } from "node:path/posix";
import { describeDeprecation } from "../../trust/deprecation.ts";
import { type PullLine, pullLine } from "../pull-line.ts";
import type { CatalogPart, Release, Releases } from "../release.ts";
import { type CodeFile, codeLink } from "./code-page.ts";
import type { Details } from "./details.ts";
import { facts } from "./facts.ts";
import { harnessSection } from "./harness-table.ts";
import { count, type Html, html } from "./html.ts";
import { tags } from "./index-page.ts";
import { backLink, groupByKind, nounOf, page, pagePath, SITE_TITLE, START_PATH, type Website } from "./layout.ts";
import { renderMarkdown } from "./markdown.ts";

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
    setting: "Settings that it asks for",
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

/** One version's page. Without `details`, the bundle itself was not read. */
export function bundlePage(site: Website, release: Release, releases: Releases, details: Details | undefined): string {
  const [current] = releases;
  const { name, tag, description, deprecated, parts } = release;
  const { command, trustedBy } = pullLine(release, site.catalog.reader);
  const sections = [
    { id: "parts", title: "What is inside", body: partList(parts) },
    { id: "runs", title: "What it can run", body: capabilityList(release, details?.code ?? []) },
    details && { id: "harnesses", title: "What each harness gets", body: harnessSection(details.harnesses) },
    details?.readme && { id: "readme", title: "README", body: renderMarkdown(details.readme) },
  ].flatMap((section) => section || []);
  const main = html`<div class="title">
${backLink("../")}
<h1>${name} <span class="version">${tag}</span></h1>
${description && html`<p class="lead">${description}</p>`}${tags(release)}${deprecated && html`<p class="note">This version ${describeDeprecation(deprecated)}</p>`}
${release !== current && html`<p class="note">This is not the current version, which is <a href="${basename(pagePath(current))}">${current.tag}</a>.</p>`}
</div>
<section class="install" aria-label="Install">
<div class="command"><code>${command}</code><button type="button" data-copy="${command}" aria-live="polite" hidden>Copy</button></div>
<p class="note">Run it in your project. ${TRUST_NOTES[trustedBy]}
<a href="../${START_PATH}">New to skilloci? See what it is, how to get it and where the key goes.</a></p>
</section>
<nav aria-label="On this page">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}<a href="#facts">Signer and versions</a></nav>
<div class="columns"><div>
${sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>\n${body}</section>\n`)}
${!details && html`<p class="note">This version was not read when the site was written, so its README and code are missing.</p>`}
</div>${facts(site, release, releases, details)}</div>`;
  return page({ title: `${name} · ${SITE_TITLE}`, root: "../", site, main });
}

function partList(parts: readonly CatalogPart[]): Html {
  return html`${groupByKind(parts).map(
    ([kind, group]) =>
      html`<h3>${count(group.length, nounOf(kind))}</h3>
<dl class="rows">${group.map(({ name, description }) => row(name, description))}</dl>`,
  )}`;
}

function capabilityList(release: Release, code: readonly CodeFile[]): Html {
  const { capabilities } = release;
  const rowOf = (found: Release["capabilities"][number]): Html => {
    const link = codeLink(release, code, found);
    return row(link ? html`<a href="${link}">${found.name}</a>` : found.name, found.detail);
  };
  if (capabilities.length === 0) return html`<p>Nothing. It has no hooks, servers or scripts.</p>`;
  return html`${groupByKind(capabilities).map(
    ([kind, group]) =>
      html`<details${(group.length <= OPEN_UP_TO || ALWAYS_OPEN.includes(kind)) && " open"}><summary>${CAPABILITY_TITLES.get(kind) ?? kind} (${group.length})</summary>
<dl class="rows code">${group.map(rowOf)}</dl></details>`,
  )}`;
}

function row(name: Html | string, text: string | undefined): Html {
  return html`<div><dt>${name}</dt><dd>${text}</dd></div>\n`;
}
