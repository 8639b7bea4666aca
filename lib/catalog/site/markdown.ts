import MarkdownIt, { type Token } from "markdown-it";
import { Html, html } from "./html.ts";

const ELSEWHERE = /^(https?:\/\/|mailto:)/i;
/** Keeps a README's anchors apart from the page's own. */
const ANCHOR_PREFIX = "readme-";
/** The page has its title, and the README is a section of it. */
const HEADING_OFFSET = 2;

// Raw HTML is shown as text.
const markdown = new MarkdownIt({ html: false });
// An image would be loaded from elsewhere.
markdown.renderer.rules.image = (tokens, position) => html`${tokens[position]?.content}`.source;

export function renderMarkdown(text: string): Html {
  const tokens = markdown.parse(text, {});
  for (const [position, token] of tokens.entries()) {
    if (token.type === "heading_open") token.attrSet("id", ANCHOR_PREFIX + anchorOf(tokens[position + 1]));
    if (/^h\d$/.test(token.tag)) token.tag = `h${Math.min(Number(token.tag[1]) + HEADING_OFFSET, 6)}`;
    // A column's alignment is an inline style, which the page's security policy forbids.
    if (token.tag === "th" || token.tag === "td") token.attrs = null;
    for (const child of token.children ?? []) if (child.type === "link_open") retarget(child);
  }
  return new Html(markdown.renderer.render(tokens, markdown.options, {}));
}

/** The site does not hold the bundle's other files, so a link to one is left as text. */
function retarget(link: Token): void {
  const target = String(link.attrGet("href") ?? "");
  link.attrs = null;
  if (target.startsWith("#")) link.attrSet("href", `#${ANCHOR_PREFIX}${target.slice(1)}`);
  if (!ELSEWHERE.test(target)) return;
  link.attrSet("href", target);
  link.attrSet("rel", "nofollow noreferrer");
}

/** As GitHub makes it, since that is what a README's own links were written for. */
function anchorOf(title: Token | undefined): string {
  return (title?.content ?? "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}
