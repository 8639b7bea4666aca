import { isUtf8 } from "node:buffer";
import { basename } from "node:path/posix";
import type { Bundle } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import { sha256 } from "../../support/digest.ts";
import { plainTextOf } from "../../support/files.ts";
import type { CatalogCapability, Release } from "../release.ts";
import { html } from "./html.ts";
import { codePagePath, page, SITE_TITLE, type Website } from "./layout.ts";

/** A file that the bundle can run or that its code reads. */
export interface CodeFile {
  readonly path: string;
  /** Absent where it is not text, or too large to show. */
  readonly text?: string;
}

const FILE_KINDS = ["script", "data", "adapter-file", "workflow"];
const MAX_FILE_BYTES = 256 * 1024;
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

export function codeFilesOf({ capabilities }: Release, bundle: Bundle): CodeFile[] {
  let room = MAX_PAGE_BYTES;
  return capabilities.flatMap(({ kind, name: path }) => {
    const file = FILE_KINDS.includes(kind) ? findFile(bundle.files, path) : undefined;
    if (!file) return [];
    const bytes = file.size <= Math.min(room, MAX_FILE_BYTES) ? bundle.read(path) : undefined;
    if (!bytes || !isUtf8(bytes) || bytes.includes(0)) return { path };
    room -= bytes.length;
    return { path, text: plainTextOf(bytes) };
  });
}

/** From a bundle's page, if the capability is one of the files. */
export function codeLink(release: Release, files: readonly CodeFile[], found: CatalogCapability): string | undefined {
  const isShown = FILE_KINDS.includes(found.kind) && files.some(({ path }) => path === found.name);
  return isShown ? `${basename(codePagePath(release))}#${anchorOf(found.name)}` : undefined;
}

export function codePage(site: Website, release: Release, pageOfRelease: string, files: readonly CodeFile[]): string {
  const unshown = html`<p class="note">Not shown, because it is not text or is too large.</p>`;
  const sections = files.map(
    ({ path, text }) => html`<section id="${anchorOf(path)}" class="file"><h2><code>${path}</code></h2>
${text === undefined ? unshown : html`<pre tabindex="0"><code>${text}</code></pre>`}</section>\n`,
  );
  const main = html`<div class="title"><a class="back" href="${basename(pageOfRelease)}#runs">← ${release.name}</a>
<h1>The code of ${release.name} <span class="version">${release.tag}</span></h1></div>
${sections}`;
  return page({ title: `The code of ${release.name} · ${SITE_TITLE}`, root: "../", site, main });
}

function anchorOf(path: string): string {
  return `file-${sha256(path).slice(0, 12)}`;
}
