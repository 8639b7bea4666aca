import { join } from "node:path";
import type { Context } from "../context.ts";
import { realPathOf } from "../install/boundary.ts";
import { Ledger } from "../install/ledger.ts";
import type { ReceiptPlace } from "./reconcile.ts";

export function sessionReceiptPlace({ home, dirs }: Context): ReceiptPlace {
  return { root: home, stateFolder: join(realPathOf(dirs.config), "follow") };
}

/** Ids, and the absolute paths of YAML profiles. */
export function followedHarnesses(context: Context): string[] {
  const { root, stateFolder } = sessionReceiptPlace(context);
  return new Ledger(stateFolder, root).harnesses;
}
