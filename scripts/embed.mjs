// `import text from "./file?FORM"` gives a file, or the program that starts there, as text. lib/embedded.d.ts has the forms.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { build } from "esbuild";

const REQUEST = /\?(text|module|library|thread|browser)$/;
const HEADER = "// Written by skilloci. An edit is lost at the next pull or generate.";

const FORMS = {
  module: { format: "esm", platform: "node", external: ["./hooks.js"] },
  // It adds no name but its own to the module that it is pasted into.
  library: {
    format: "cjs",
    platform: "node",
    banner: {
      js: `${HEADER}\nimport { createRequire as skillociRequire } from "node:module";\nconst skilloci = ((require, module) => {`,
    },
    footer: { js: "return module.exports;\n})(skillociRequire(import.meta.url), {});" },
  },
  thread: { format: "cjs", platform: "node" },
  browser: { format: "iife", platform: "browser", minify: true },
};

async function textOf(request) {
  const [path, form] = [request.replace(REQUEST, ""), REQUEST.exec(request)[1]];
  if (form === "text") return readFileSync(path, "utf8");
  const { outputFiles } = await build({
    entryPoints: [path],
    absWorkingDir: resolve(import.meta.dirname, ".."),
    bundle: true,
    target: "es2022",
    write: false,
    ...FORMS[form],
  });
  return outputFiles[0].text;
}

export const embedInBuild = {
  name: "embed",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: REQUEST }, ({ path, resolveDir }) => ({ path: resolve(resolveDir, path), namespace: "embed" }));
    onLoad({ filter: /./, namespace: "embed" }, async ({ path }) => ({ contents: await textOf(path), loader: "text" }));
  },
};

// The id ends in .js, so that no other plugin takes it for TypeScript or a style sheet.
export const embedInTests = {
  name: "embed",
  enforce: "pre",
  resolveId: (path, importer) =>
    REQUEST.test(path) ? `\0embed:${encodeURIComponent(resolve(dirname(importer), path))}.js` : undefined,
  async load(id) {
    const request = /^\0embed:(.*)\.js$/.exec(id)?.[1];
    return request && `export default ${JSON.stringify(await textOf(decodeURIComponent(request)))};`;
  },
};
