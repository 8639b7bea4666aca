import { readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { push } from "../../lib/operations/push.ts";
import { serve } from "./http.ts";
import { scratch } from "./scratch.ts";

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".json": "application/json" };

export function describedSkill(name, description, body = `Steps for ${name}.`) {
  const header = `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n`;
  return { [`skills/${name}/SKILL.md`]: `${header}${body}\n` };
}

/** Pushes in this process, which spares a test of many bundles as many starts of the CLI. */
export function publish(reference, files, key, options = {}) {
  const env = { HOME: scratch(), PATH: process.env.PATH };
  return push({ reference, dir: scratch(files), env, ...(key ? { key: key.key } : { unsigned: true }), ...options });
}

/** Serves a folder under `base`, as a plain web server would. */
export function serveFolder(folder, base) {
  return serve(({ url: { pathname } }) => {
    const file = join(folder, pathname.slice(base.length));
    if (!pathname.startsWith(base) || !statSync(file, { throwIfNoEntry: false })?.isFile()) return { status: 404 };
    return { headers: { "content-type": TYPES[extname(file)] ?? "application/gzip" }, body: readFileSync(file) };
  });
}
