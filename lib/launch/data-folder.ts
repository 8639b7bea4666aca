import { mkdirSync } from "node:fs";

/** Most programs never write there, so a read-only home must not keep them from starting. */
export function offerDataFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {}
  return folder;
}
