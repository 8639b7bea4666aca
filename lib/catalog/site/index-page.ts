import type { Release } from "../release.ts";
import { count, type Html, html } from "./html.ts";
import { groupByKind, nounOf, page, pagePath, SITE_TITLE, START_PATH, type Website } from "./layout.ts";

const CODE_KINDS = ["hook", "server", "inline-code", "workflow", "script", "adapter-file"];
const SHELL_GRANT = /: (bash|powershell|shell|run_shell_command|\*|permissionMode bypassPermissions)(\(|$)/i;

/** Holds all that the search needs, since a page at `file://` can fetch nothing. */
export function indexPage(site: Website, releases: readonly Release[], wellKnown: boolean): string {
  const skills = releases.flatMap(({ parts }) => parts).filter(({ kind }) => kind === "skill");
  const otherInstallers = html`<p class="note">The skills are also served for other installers, at
<a href=".well-known/agent-skills/index.json">.well-known/agent-skills/index.json</a>. Those installers check no signature.</p>`;
  const main = html`<section class="hero">
<h1>Find a skill for your coding agent</h1>
<p>${count(releases.length, "signed bundle")} with ${count(skills.length, "skill")}, each installed by one command.
<a href="${START_PATH}">New here?</a></p>
<search hidden><input id="query" type="search" aria-label="Search the catalogue" aria-keyshortcuts="/"
 placeholder="What do you want to do?" autocomplete="off" spellcheck="false"><kbd aria-hidden="true">/</kbd></search>
</section>
<p id="status" role="status"></p>
<ul id="bundles" class="cards">
${releases.toSorted((a, b) => a.name.localeCompare(b.name, "en")).map(card)}</ul>
${wellKnown && otherInstallers}`;
  return page({ title: SITE_TITLE, root: "", site, main });
}

export function tags({ parts, capabilities, deprecated }: Release): Html {
  const counts = groupByKind(parts).map(([kind, group]) => html`<li>${count(group.length, nounOf(kind))}</li>`);
  const runsCode = capabilities.some(({ kind }) => CODE_KINDS.includes(kind));
  const granted = capabilities.filter(({ kind }) => kind === "allowed-tool");
  const grant = granted.some(({ name }) => SHELL_GRANT.test(name)) ? "the shell" : "tools";
  const cautions = [
    runsCode && "can run code",
    granted.length > 0 && `may use ${grant} without asking`,
    deprecated && "deprecated",
  ];
  return html`<ul class="tags">${counts}${cautions.map((text) => text && html`<li class="caution">${text}</li>`)}</ul>`;
}

function card(release: Release): Html {
  const { name, tag, description, keywords = [], parts, capabilities } = release;
  const searchable = {
    name,
    description,
    keywords,
    capabilities: groupByKind(capabilities).map(([kind]) => ({ kind })),
    parts: parts.map((part) => ({ ...part, kind: nounOf(part.kind) })),
  };
  return html`<li class="card" data-bundle="${JSON.stringify(searchable)}">
<h2><a href="${pagePath(release)}">${name}</a> <span class="version">${tag}</span></h2>
<p class="summary">${description ?? parts[0]?.description}</p>
<ul class="matches"></ul>${tags(release)}</li>
`;
}
