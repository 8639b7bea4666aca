// Installs each plugin of some checkouts, and compares the result with the plugin loaded natively in Claude Code.
// Usage: npm run corpus -- DIR... [--plugin NAME]... [--git]
import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { checkPlugin, LAUNCHER, newSigningKey } from "./corpus/check.mjs";
import { prepareSessions, requireClaude } from "./corpus/claude.mjs";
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
  "Lines from hooks",
  "Servers that connect",
  "Differences",
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { plugin: { type: "string", multiple: true }, git: { type: "boolean" } },
});
if (positionals.length === 0) {
  console.error("Name the checkouts to try: npm run corpus -- DIR... [--plugin NAME]... [--git]");
  process.exit(2);
}
requireClaude();

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "skilloci-corpus-")));
const repositories = [];
try {
  const key = newSigningKey(scratch);
  const sessions = prepareSessions(scratch, LAUNCHER);
  for (const named of positionals) {
    // npm runs a script in the package's folder, not in the caller's.
    const checkout = realpathSync(resolve(process.env.INIT_CWD ?? ".", named));
    // Loaded natively, a plugin's hooks may write in its folder.
    const copy = join(mkdtempSync(join(scratch, "copy-")), basename(checkout));
    cpSync(checkout, copy, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== ".git" });
    const results = [];
    for (const plugin of pluginsIn(checkout).filter(({ name }) => values.plugin?.includes(name) ?? true)) {
      const folder = mkdtempSync(join(scratch, "plugin-"));
      const root = join(copy, relative(checkout, plugin.root));
      const result = await checkPlugin({ ...plugin, root }, folder, key, sessions, values.git);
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
console.log(
  `\n${sound} of ${all.length} plugins install with nothing lost silently, no dead reference and no difference in a session.`,
);
process.exitCode = all.length > 0 && sound / all.length >= REQUIRED_SHARE ? 0 : 1;

function isSound({ refusal, lost, dead, differences }) {
  return !refusal && lost.length + dead.length + differences.length === 0;
}

function print(title, result) {
  const { refusal, named, lost, dead, differences } = result;
  console.log(`${isSound(result) ? "ok  " : "FAIL"} ${title}`);
  if (result.loadsNatively === false)
    console.log("       Claude Code does not load it natively, so nothing was compared");
  if (refusal) console.log(`       refused: ${refusal}`);
  for (const [label, items] of Object.entries({ "left out": named, lost, dead, differs: differences })) {
    for (const item of items) console.log(`       ${label}: ${item}`);
  }
}

function totalsOf(results) {
  const sum = (measure) => results.reduce((total, result) => total + (measure(result) ?? 0), 0);
  return [
    results.length,
    sum(({ refusal }) => (refusal ? 0 : 1)),
    sum(({ parts }) => parts),
    sum(({ named }) => named.length),
    sum(({ lost }) => lost.length),
    sum(({ references }) => references),
    sum(({ dead }) => dead.length),
    sum(({ hookLines }) => hookLines),
    sum(({ connected }) => connected),
    sum(({ differences }) => differences.length),
  ];
}
