import MiniSearch from "minisearch";
import { ALIASES, COMMANDS } from "./catalog.ts";

const SYNONYMS = {
  uninstall: "remove",
  rm: "remove",
  ls: "status",
  upgrade: "update",
  publish: "push",
  info: "inspect",
};

/** The command that a typing mistake, or another tool's name for it, most likely means. */
export function suggestCommand(typed: string): string | undefined {
  const names = [...Array.from(COMMANDS.keys(), (name) => [name, name]), ...ALIASES, ...Object.entries(SYNONYMS)];
  const index = new MiniSearch({ fields: ["id"], storeFields: ["command"] });
  index.addAll(names.map(([id, command]) => ({ id, command })));
  const [best] = typed.startsWith("-") ? [] : index.search(typed, { fuzzy: typed.length > 3 ? 2 : 1, prefix: true });
  return best?.command;
}
