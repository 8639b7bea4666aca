// Which projects' clones have git hooks of ours. A clone can follow while nothing is installed in it.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { readRecord, recordPath, saveRecords } from "../store/records.ts";
import { listIfPresent } from "../support/files.ts";
import { formatJson } from "../support/json.ts";

const followedSchema = v.object({ root: v.string() });

export function recordFollowed(context: Context, root: string, isFollowed: boolean): void {
  const file = recordPath(context, "followed", root);
  if (isFollowed) saveRecords(new Map([[file, Buffer.from(formatJson({ root }))]]));
  else rmSync(file, { force: true });
}

export function listFollowed({ dirs }: Context): string[] {
  const folder = join(dirs.store, "followed");
  return listIfPresent(folder).flatMap((name) => readRecord(join(folder, name), followedSchema)?.root ?? []);
}
