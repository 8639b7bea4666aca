import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const several = (amount, make) => Array.from({ length: amount }, make);

function seeded() {
  let state = 7;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const letters = "etaoinshrdlucmfw";
  const vocabulary = several(3000, () => several(2 + below(8), () => letters[below(letters.length)]).join(""));
  return { below, word: () => vocabulary[below(vocabulary.length)] };
}

/** Seeded skills of 7 files and about 46 KB each: a SKILL.md, five reference pages and a script. */
export function writeSkills(folder, count) {
  const { word } = seeded();
  const line = () => `${several(12, word).join(" ")}\n`;
  const text = (bytes) => several(Math.floor(bytes / 78), line).join("");

  for (let index = 0; index < count; index++) {
    const name = `skill-${String(index).padStart(4, "0")}`;
    const at = (path) => join(folder, "skills", name, path);
    for (const part of ["references", "scripts"]) mkdirSync(at(part), { recursive: true });
    writeFileSync(at("SKILL.md"), `---\nname: ${name}\ndescription: Does job ${index}.\n---\n${text(6000)}`);
    for (let page = 0; page < 5; page++) writeFileSync(at(`references/r${page}.md`), text(8000));
    writeFileSync(at("scripts/run.sh"), "#!/bin/sh\necho hi\n", { mode: 0o755 });
  }
}

/**
 * A seeded Claude plugin of about 6,000 files and 45 MB: 40 skills, 25 hooks, a server, and 1,140 modules with their
 * sources, types and maps. The hooks reach all of that code, and a skill names it too, so every file is read and installed.
 */
export function writePlugin(folder) {
  const MODULES = 1140;
  const { below, word } = seeded();
  const write = (path, content) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : JSON.stringify(content));
  };
  const moduleAt = (index) => `area-${index % 150}/module-${index}`;
  const imports = (from) => several(5, () => `import { ${word()} } from "${from}/${moduleAt(below(MODULES))}.js";\n`);
  const statement = () => `  const ${word()} = ${word()}.${word()}("${word()}", ${word()}_${word()}); // ${word()}\n`;
  const code = (from, lines) => [...imports(from), ...several(lines, statement)].join("");
  const map = (size) => ({ version: 3, mappings: several(size, () => "ACEGIK"[below(6)]).join("AA,") });

  writeSkills(folder, 40);
  write(".claude-plugin/plugin.json", { name: "large" });
  write("skills/skill-0000/references/r0.md", "Run `node ${CLAUDE_PLUGIN_ROOT}/scripts/hook-0.mjs`.\n");
  for (let index = 0; index < MODULES; index++) {
    const text = code("..", 210);
    write(`src/${moduleAt(index)}.ts`, text);
    write(`dist/${moduleAt(index)}.js`, text);
    write(`dist/${moduleAt(index)}.d.ts`, code("..", 20));
    write(`dist/${moduleAt(index)}.js.map`, map(2200));
    write(`dist/${moduleAt(index)}.d.ts.map`, map(200));
  }
  const hooks = {};
  for (let index = 0; index < 25; index++) {
    const event = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"][index % 5];
    write(`scripts/hook-${index}.mjs`, `const built = join(root, "dist");\n${code("../dist", 100)}`);
    const hook = { type: "command", command: `node "\${CLAUDE_PLUGIN_ROOT}/scripts/hook-${index}.mjs"` };
    hooks[event] = [...(hooks[event] ?? []), { hooks: [hook] }];
  }
  write("hooks/hooks.json", { hooks });
  write("server.mjs", code("./dist", 15_000));
  write(".mcp.json", { mcpServers: { large: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server.mjs"] } } });
}
