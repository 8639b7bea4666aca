import { join } from "node:path";
import type { Context } from "../context.ts";
import { loadProfiles } from "../harness/catalog.ts";
import { Ledger } from "../install/ledger.ts";
import { realPathOf } from "../support/files.ts";
import type { ReceiptPlace } from "../sync/reconcile.ts";

export function sessionReceiptPlace({ home, dirs }: Context): ReceiptPlace {
  return { root: home, stateFolder: join(realPathOf(dirs.config), "follow") };
}

/** What `--harness` calls the harness with this id: the id itself, or the path of its YAML profile. */
export async function followedName(id: string, context: Context): Promise<string> {
  const { root, stateFolder } = sessionReceiptPlace(context);
  const names = new Ledger(stateFolder, root).harnesses;
  if (names.includes(id)) return id;
  for (const name of names) if ((await loadProfiles([name], context))[0]?.id === id) return name;
  return id;
}
