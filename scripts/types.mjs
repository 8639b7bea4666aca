// Writes dist/types: only the declarations that lib/index.ts reaches, so users need none of our dependencies.
// TypeScript 7 has no stable API for a bundler of declarations to use, so this reads the compiler's regular output.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";

const STATEMENT = /^(?:\/\*\*[\s\S]*?\*\/\n)?[a-z].*\n(?:[ }\])>].*\n)*/gm;
const DECLARED = /^(?:export )?(?:declare )?(?:interface|type|class|function|const) (\w+)/m;
const IMPORTED = /^(import|export) (?:type )?\{ (.*?),? \} from "(\..*)\.ts";$/m;
const PASSED_ON = /^export (?:type )?\{ (.*?),? \};$/m;
const INLINE_IMPORT = /import\("(\.[^"]*)\.ts"\)\.(\w+)/g;

const outdir = resolve(process.env.SKILLOCI_DIST ?? "dist", "types");
const emitted = mkdtempSync(join(tmpdir(), "skilloci-types-"));
/** By module, then by the name that each statement gives. */
const modules = new Map();

try {
  const emit = [
    "--noEmit",
    "false",
    "--declaration",
    "--emitDeclarationOnly",
    "--stripInternal",
    "--noCheck",
    "--newLine",
    "lf",
  ];
  const tsc = ["node_modules/typescript/bin/tsc", ...emit, "--rootDir", ".", "--outDir", emitted];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  for (const name of statementsOf("index").keys()) keep("index", name);
} finally {
  rmSync(emitted, { recursive: true, force: true });
}

rmSync(outdir, { recursive: true, force: true });
for (const [module, statements] of modules) {
  const text = [...statements.values()].flatMap(({ kept, text }) => (kept ? [text] : [])).join("");
  const file = join(outdir, `${module}.d.ts`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${text.replaceAll('.ts"', '.js"')}export {};\n`);
}

function keep(module, name) {
  const statement = statementsOf(module).get(name);
  if (!statement || statement.kept) return;
  statement.kept = true;
  const beside = (path) => posix.join(posix.dirname(module), path);
  if (statement.from) return keep(beside(statement.from), statement.original);
  const code = statement.text.replace(/\/\*\*[\s\S]*?\*\//g, "");
  for (const [, path, imported] of code.matchAll(INLINE_IMPORT)) keep(beside(path), imported);
  // Any word but a string, a field's name or a parameter's.
  for (const [, word] of code.matchAll(/"[^"]*"|(\w+)\b(?!\??:)/g)) keep(module, word);
}

function statementsOf(module) {
  if (modules.has(module)) return modules.get(module);
  const statements = new Map();
  for (const [text] of readFileSync(join(emitted, "lib", `${module}.d.ts`), "utf8").matchAll(STATEMENT)) {
    const [, verb, names, from] = IMPORTED.exec(text) ?? [];
    for (const binding of names?.replaceAll("type ", "").split(", ") ?? []) {
      const [original, local = original] = binding.split(" as ");
      statements.set(local, { text: `${verb} { ${binding} } from "${from}.ts";\n`, from, original });
    }
    for (const name of PASSED_ON.exec(text)?.[1].split(", ") ?? [])
      statements.get(name).text += `export { ${name} };\n`;
    const declared = DECLARED.exec(text)?.[1];
    if (declared) statements.set(declared, { text });
  }
  modules.set(module, statements);
  return statements;
}
