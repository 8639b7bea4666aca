import type { Context } from "../../context.ts";
import { listHookRecords, recordsAround } from "../../store/hooks.ts";

/**
 * In a worktree, a harness may also read the main checkout's entries. Such an entry stands down where the worktree
 * has other hooks of that bundle, which a dispatch entry is sure to run.
 */
export function isSuperseded(codeId: string, positions: string, harness: string, context: Context): boolean {
  const worktree = recordsAround(context.env.CLAUDE_PROJECT_DIR || context.cwd, context)[0];
  // A hash in place of positions names a hook in a skill's frontmatter, which no record lists.
  if (!worktree?.inWorktree || /^[a-f0-9]{64}$/.test(positions)) return false;
  const routes = worktree.bundles.flatMap((bundle) => bundle.routes);
  const own = routes.flatMap((route) => (route.codeId === codeId ? route.hooks.map((hook) => `${hook.position}`) : []));
  if (positions.split("_").every((position) => own.includes(position))) return false;
  const names = listHookRecords(context).flatMap(({ bundles }) =>
    bundles.flatMap(({ name, routes }) => (routes.some((route) => route.codeId === codeId) ? [name] : [])),
  );
  return worktree.bundles.some(
    ({ name, routes }) =>
      names.includes(name) &&
      (routes.length === 0 || routes.some((route) => route.harness === harness && route.dispatchIn)),
  );
}
