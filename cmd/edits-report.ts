import type { ListEditsResult } from "../lib/operations/list-edits.ts";
import { shortPath } from "./format.ts";
import type { Line } from "./terminal.ts";

export function editsReport({ edits, patches }: ListEditsResult, scope: readonly string[]): Line[] {
  const parts = [...new Set(edits.flatMap(({ part, patch }) => (part && patch !== undefined ? [part] : [])))];
  return [
    ...edits.flatMap(({ bundle, part, path, change, patch }) => [
      `${[bundle, part].filter(Boolean).join(" ")}: ${shortPath(path)} was ${change}`,
      ...(patch ?? "No patch can hold this.").split("\n").map((line) => `  ${line}`),
    ]),
    ...(edits.length === 0 ? [`No installed file is edited${patches.length > 0 ? ", beyond the patches" : ""}.`] : []),
    ...patches.map(({ bundle, part, file }) => `${bundle} ${part} is patched by ${shortPath(file)}`),
    ...(parts.length > 0 ? [`To keep your edits, run \`${["skilloci patch", ...parts, ...scope].join(" ")}\`.`] : []),
  ];
}
