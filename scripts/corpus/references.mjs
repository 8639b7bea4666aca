// Shares no code with the rewriting in lib/, so that it can find what that misses.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { filesBelow, installedPlugins } from "./plugins.mjs";

const FOLDERS = {
  "Claude Code": [".claude/skills", ".claude/commands", ".claude/agents", ".claude/workflows"],
  Codex: [".agents/skills", ".codex/skills", ".codex/agents"],
};
const PATH = String.raw`[\w./@+-]*\w`;
const ROOTED = new RegExp(String.raw`\$\{CLAUDE_PLUGIN_ROOT\}"?(/${PATH})?`, "g");
const RELATIVE = new RegExp(String.raw`(?<![\w./-])(?:\.\./)+${PATH}|(?<=\]\()${PATH}(?=[)#])`, "g");

/** Counts the references in the installed text, and gives those that lead nowhere though they do in the source. */
export function checkReferences({ project, root, plugin, nativeNames, installedNames }) {
  const sources = filesBelow(root);
  const tree = new RegExp(String.raw`${project}/\.agents/skilloci/[\w.-]+"?(/${PATH})?`, "g");
  const dead = new Set();
  let references = 0;
  for (const [harness, folders] of Object.entries(FOLDERS)) {
    for (const file of folders.flatMap((folder) => filesBelow(join(project, folder))).filter(isRead)) {
      const text = readFileSync(file, "utf8");
      const check = (pattern, isDead) => {
        for (const match of text.matchAll(pattern)) {
          references++;
          if (isDead(match)) dead.add(`${harness}: ${relative(project, file)}: ${match[0].replace(project, ".")}`);
        }
      };
      const isInSource = (path = "") => existsSync(join(root, path));
      // Natively too, the variable is filled only in a command, a subagent or a SKILL.md.
      const isFilled = basename(file) === "SKILL.md" || !file.includes("/skills/");
      check(ROOTED, ([, path]) => isFilled && isInSource(path));
      check(tree, ([whole, path]) => !existsSync(whole.replace('"', "")) && isInSource(path));
      if (plugin) {
        const qualified = new RegExp(String.raw`(?<![\w-])${plugin}:[\w:-]*\w`, "g");
        const known = harness === "Codex" ? [] : installedNames;
        check(qualified, ([name]) => nativeNames.includes(name) && !known.includes(name));
      }
      if (file.endsWith(".js")) continue;
      const twins = sources.filter(
        (source) => stemOf(source) === stemOf(file) || stemOf(source) === basename(dirname(file)),
      );
      const worksIn = (twin, path) => leadsSomewhere(twin, path) && readFileSync(twin, "utf8").includes(path);
      // A link in a fenced sample is something for the model to write, not to follow.
      const isSample = ({ 0: path, index }) =>
        !path.startsWith("../") && text.slice(0, index).split("```").length % 2 === 0;
      const isDead = (path) => !leadsSomewhere(file, path) && twins.some((twin) => worksIn(twin, path));
      check(RELATIVE, (match) => !isSample(match) && isDead(match[0]));
    }
  }
  // In a plugin the variable stays, so what it names has to be in the installed folder.
  for (const folder of installedPlugins(project)) {
    for (const file of filesBelow(folder).filter(
      (one) => /^(skills|commands|agents)\//.test(relative(folder, one)) && isRead(one),
    )) {
      for (const [whole, path = ""] of readFileSync(file, "utf8").matchAll(ROOTED)) {
        references++;
        if (existsSync(join(root, path)) && !existsSync(join(folder, path)))
          dead.add(`Claude Code: ${relative(project, file)}: ${whole}`);
      }
    }
  }
  return { references, dead: [...dead] };
}

/** What a model is sent or told to read. A README is for people. */
function isRead(file) {
  return /\.md$|\/agents\/[^/]+\.toml$|\/\.claude\/workflows\//.test(file) && !/\/(README|CHANGELOG)\.md$/i.test(file);
}

function stemOf(file) {
  return basename(file).replace(/\.\w+$/, "");
}

function leadsSomewhere(file, path) {
  return existsSync(resolve(dirname(file), path));
}
