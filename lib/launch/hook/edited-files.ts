import { asObject, type Payload } from "./protocol.ts";

/** One file of a tool call, as the plugin protocol's own tool would have been called for it. */
export interface FileCall {
  /** The tool that fits best. */
  readonly tool?: string;
  readonly fields: Payload;
}

export const OTHER_PATH_KEYS = ["filePath", "absolute_path", "target_file", "path"];

const PATCH_START = /^\s*\*\*\* Begin Patch/m;
const PATCH_SECTION = /^[ \t]*\*\*\* (Add|Update|Delete) File:(.*)$/m;
const MOVE = /^[ \t]*\*\*\* Move to:(.*)$/m;

/** For a tool that takes a patch, several paths or several edits. Empty for any other. */
export function filesOfCall(input: Payload): FileCall[] {
  // A model may add keys that the tool ignores, so every path that a call names is shown.
  const named = ["file_path", ...OTHER_PATH_KEYS, "paths", "include"].flatMap((key) => input[key] ?? []);
  const paths = [...new Set(named)].map((file_path) => ({ fields: { file_path } }));
  const patches = ["command", "patchText", "patch", "input"].flatMap((key) => {
    const text = input[key];
    return typeof text === "string" && PATCH_START.test(text) ? [text] : [];
  });
  if (patches.length > 0) return [...[...new Set(patches)].flatMap(filesOfPatch), ...paths];
  if (paths.length > 1 || input.file_path === undefined) return paths;
  const edits = Array.isArray(input.edits) && input.new_string === undefined ? input.edits.map(asObject) : [];
  if (!edits.some((edit) => edit?.newText !== undefined)) return [];
  const all = (key: string): string => edits.map((edit) => edit?.[key] ?? "").join("\n");
  return [{ fields: { old_string: all("oldText"), new_string: all("newText") } }];
}

function filesOfPatch(patch: string): FileCall[] {
  const [, ...pieces] = patch.replaceAll("\r\n", "\n").split(PATCH_SECTION);
  const files: FileCall[] = [];
  for (let at = 0; at < pieces.length; at += 3) {
    const [verb, path = "", body = ""] = pieces.slice(at, at + 3);
    const marked = (sign: string): string =>
      body
        .split("\n")
        .flatMap((line) => (line.startsWith(sign) ? [line.slice(1)] : []))
        .join("\n");
    const texts = { old_string: marked("-"), new_string: marked("+"), content: marked("+") };
    // A move changes two paths.
    for (const one of [path, ...(MOVE.exec(body)?.slice(1) ?? [])]) {
      files.push({ tool: verb === "Add" ? "Write" : "Edit", fields: { file_path: one.trim(), ...texts } });
    }
  }
  return files;
}
