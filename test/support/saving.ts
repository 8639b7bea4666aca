import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entryOf } from "./mcp-bundles.ts";
import { execute } from "./programs.ts";
import { skillText } from "./scratch.ts";

/** A bundle whose server appends `$NOTE` to a file beside its code and to one in its data folder, then prints both. */
export function savingFiles(version, more = {}) {
  const mcpServers = { memo: { command: "sh", args: ["${PLUGIN_ROOT}/server/start.sh"], surface: false } };
  return {
    "skilloci.yaml": JSON.stringify({ name: "tools", router: "notes", mcpServers, ...more }),
    "server/start.sh": `# ${version}
cd "$(dirname "$0")"
for file in memory.json "$PLUGIN_DATA/notes.txt"; do
  [ -z "$NOTE" ] || echo "$NOTE" >> "$file"
  echo $(cat "$file" 2>/dev/null)
done
echo "$PLUGIN_DATA"
`,
    "skills/notes/SKILL.md": skillText("notes", version),
  };
}

/** Starts that server as Claude Code would. */
export async function save(user, note = "", { command, args } = entryOf(user, "memo")) {
  const { stdout, stderr } = await execute(command, args, { cwd: user.project, env: { ...user.env, NOTE: note } });
  const [beside, data, folder] = stdout.split("\n");
  if (!folder) throw new Error(stderr);
  return { beside, data, folder };
}

/** The paths of all files below a folder. */
export function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

export const textBelow = (folder) =>
  filesIn(folder)
    .map((file) => readFileSync(file, "latin1"))
    .join("\n");
