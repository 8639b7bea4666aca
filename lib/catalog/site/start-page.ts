import { html } from "./html.ts";
import { backLink, page, SITE_TITLE, type Website } from "./layout.ts";
import { renderMarkdown } from "./markdown.ts";

const WITHOUT_INTRO = html`<h3>Get skilloci</h3>
<p>Ask the people who run this catalogue for skilloci. It is one program, which goes in a folder on your PATH.
You have it when <code>skilloci --version</code> prints a number.</p>
<h3>Get the key</h3>
<p>If an install line has <code>--key</code>, ask them for that file too, and save it under the path that the line gives.
You need it only once for each project.</p>`;

export function startPage(site: Website): string {
  const main = html`<div class="title">${backLink("")}<h1>Your first install</h1>
<p class="lead">skilloci is a command that adds skills, hooks and MCP servers to your coding agent.
They come in signed packages, called bundles. skilloci checks the signature, and shows what a bundle can run.</p></div>
<section class="steps"><h2>Once</h2>
<div class="prose">${site.intro.text ? renderMarkdown(site.intro.text) : WITHOUT_INTRO}</div>
<h2>For each bundle</h2>
<ol class="prose"><li>Open its page, and read what it can run.</li>
<li>Copy its install line, and run it in a terminal, in your project's folder.</li>
<li>Commit <code>skilloci.lock.json</code>. Your colleagues then get the same with <code>skilloci pull</code>.</li>
<li>Start your agent again. To undo it all, run <code>skilloci remove</code> with the bundle's name.</li></ol></section>`;
  return page({ title: `Your first install · ${SITE_TITLE}`, root: "", site, main });
}
