import type { Context } from "../../context.ts";
import { listHookRecords, recordsAround } from "../../store/hooks.ts";

/**
 * In a worktree, a harness may also read the main checkout's entries. Such an entry stands down where the worktree
 * has another release of that bundle, whose hooks a dispatch entry is sure to run.
 */
export function isSuperseded(codeId: string, harness: string, context: Context): boolean {
  const worktree = recordsAround(context.env.CLAUDE_PROJECT_DIR || context.cwd, context)[0];
  if (!worktree?.inWorktree) return false;
  const routes = worktree.bundles.flatMap((bundle) => bundle.routes);
  if (routes.some((route) => route.codeId === codeId)) return false;
  const names = listHookRecords(context).flatMap(({ bundles }) =>
    bundles.flatMap(({ name, routes }) => (routes.some((route) => route.codeId === codeId) ? [name] : [])),
  );
  return worktree.bundles.some(
    ({ name, routes }) =>
      names.includes(name) &&
      (routes.length === 0 || routes.some((route) => route.harness === harness && route.dispatchIn)),
  );
}
