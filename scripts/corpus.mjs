// Installs each plugin of some checkouts, and compares the result with what Claude Code loads natively.
// Usage: npm run corpus -- DIR... [--plugin NAME]...
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { checkPlugin, newSigningKey } from "./corpus/check.mjs";
import { requireClaude } from "./corpus/claude.mjs";
import { pluginsIn } from "./corpus/plugins.mjs";

const REQUIRED_SHARE = 0.98;
const COLUMNS = [
  "Repository",
  "Plugins",
  "Install",
  "Parts",
  "Left out, with a word",
  "Lost silently",
  "References",
  "Dead",
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { plugin: { type: "string", multiple: true } },
});
if (positionals.length === 0) {
  console.error("Name the checkouts to try: npm run corpus -- DIR... [--plugin NAME]...");
  process.exit(2);
}
requireClaude();

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "skilloci-corpus-")));
const repositories = [];
try {
  const key = newSigningKey(scratch);
  for (const named of positionals) {
    // npm runs a script in the package's folder, not in the caller's.
    const checkout = realpathSync(resolve(process.env.INIT_CWD ?? ".", named));
    const results = [];
    for (const plugin of pluginsIn(checkout).filter(({ name }) => values.plugin?.includes(name) ?? true)) {
      const folder = mkdtempSync(join(scratch, "plugin-"));
      const result = await checkPlugin(plugin, folder, key);
      rmSync(folder, { recursive: true, force: true });
      print(`${basename(checkout)} ${plugin.name}`, result);
      results.push(result);
    }
    repositories.push([basename(checkout), results]);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

const all = repositories.flatMap(([, results]) => results);
const rows = [...repositories, ["All", all]].map(([name, results]) => [name, ...totalsOf(results)]);
console.log(`\n${[COLUMNS, COLUMNS.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
const sound = all.filter(isSound).length;
console.log(`\n${sound} of ${all.length} plugins install with nothing lost silently and no dead reference.`);
process.exitCode = all.length > 0 && sound / all.length >= REQUIRED_SHARE ? 0 : 1;

function isSound({ refusal, lost, dead }) {
  return !refusal && lost.length + dead.length === 0;
}

function print(title, result) {
  const { refusal, named, lost, dead } = result;
  console.log(`${isSound(result) ? "ok  " : "FAIL"} ${title}`);
  if (refusal) console.log(`       refused: ${refusal}`);
  for (const [label, items] of Object.entries({ "left out": named, lost, dead })) {
    for (const item of items) console.log(`       ${label}: ${item}`);
  }
}

function totalsOf(results) {
  const sum = (measure) => results.reduce((total, result) => total + measure(result), 0);
  return [
    results.length,
    sum(({ refusal }) => (refusal ? 0 : 1)),
    sum(({ parts }) => parts),
    sum(({ named }) => named.length),
    sum(({ lost }) => lost.length),
    sum(({ references }) => references),
    sum(({ dead }) => dead.length),
  ];
}
