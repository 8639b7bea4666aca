import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { withDialects } from "../../bundle/hook-dialects/earlier.ts";
import type { Hook } from "../../bundle/model.ts";
import type { Runtime } from "../../store/runtime.ts";

/** For a bundle that an earlier release published or installed. The readers are heavy, so this loads on demand. */
export function storedHooks({ hooks, root }: Runtime): Hook[] {
  return withDialects(hooks, (path) => {
    const file = join(root, path);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
  });
}
