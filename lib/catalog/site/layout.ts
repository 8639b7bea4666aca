import { sha256 } from "../../support/digest.ts";
import type { OpenedCatalog } from "../open.ts";
import type { Release, Releases } from "../release.ts";
import { type Html, html } from "./html.ts";
import type { Intro } from "./intro.ts";

export const SITE_TITLE = "Skill catalogue";
export const SCRIPT_PATH = "site.js";
export const START_PATH = "start.html";
export const STYLE_PATH = "site.css";

/** What each kind of part is called. A kind that a later skilloci adds goes by its own name. */
const NOUNS: ReadonlyMap<string, string> = new Map([
  ["agent", "subagent"],
  ["server", "MCP server"],
]);

// `file:` is named because browsers differ on whether a file beside the page is 'self'.
const SECURITY_POLICY =
  "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";

/** What every page is made from. */
export interface Website {
  readonly catalog: OpenedCatalog;
  readonly intro: Intro;
}

interface Page {
  readonly title: string;
  /** The relative path from this page to the site's root. */
  readonly root: "" | "../";
  readonly site: Website;
  readonly main: Html;
}

export function page({ title, root, site, main }: Page): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${root}${STYLE_PATH}">
<script defer src="${root}${SCRIPT_PATH}"></script>
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header class="bar"><a class="brand" href="${root}index.html">${SITE_TITLE}</a><code>${site.catalog.reference}</code></header>
<main id="main">
${main}
</main>
<footer>This catalogue helps you find bundles. It grants no trust: <code>skilloci pull</code> checks each signature itself.</footer>
</body>
</html>
`.source;
}

/** Follows from the repository alone, so that a link to it outlives new versions and new neighbours. */
export function pagePath({ repository }: Release): string {
  const name = repository.replace(/^.*[/\\]/, "").replace(/[^\w-]/g, "-");
  return `bundles/${name.slice(0, 64)}-${sha256(repository).slice(0, 8)}.html`;
}

/** The first choice has the repository's own page. */
export function versionPagePath(release: Release, [first]: Releases): string {
  return release === first ? pagePath(release) : pageBeside(release, release.tag);
}

export function codePagePath(release: Release): string {
  return pageBeside(release, `${release.tag}@code`);
}

function pageBeside(release: Release, ending: string): string {
  return pagePath(release).replace(/\.html$/, () => `@${ending}.html`);
}

export function backLink(root: Page["root"]): Html {
  return html`<a class="back" href="${root}index.html">← All bundles</a>`;
}

export function nounOf(kind: string): string {
  return NOUNS.get(kind) ?? kind;
}

export function groupByKind<Item extends { readonly kind: string }>(items: readonly Item[]): [string, Item[]][] {
  const kinds = [...new Set(items.map(({ kind }) => kind))];
  return kinds.map((kind) => [kind, items.filter((item) => item.kind === kind)]);
}
