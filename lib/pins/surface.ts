import type { BundleIndex } from "../bundle/model.ts";
import { matchAll, type PinnedServer } from "../bundle/pins/match.ts";
import { diffSurfaces } from "../bundle/surface/diff.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { type ServerValues, serverValues } from "../settings/given.ts";
import type { Owner } from "../settings/resolve.ts";
import type { Runtime } from "../store/runtime.ts";

export interface SurfaceCheck {
  readonly server: string;
  readonly status: "same" | "changed" | "not-recorded" | "unreachable";
  /** What differs from the signed surface, or why the server could not be asked. */
  readonly changes: string[];
}

/** Starts or calls each server whose surface was signed, and compares. */
export async function checkSurfaces(
  { name, components, pins }: Pick<BundleIndex, "name" | "components" | "pins">,
  runtime: Pick<Runtime, "root">,
  context: Context,
  owner: Owner,
): Promise<SurfaceCheck[]> {
  const checks: SurfaceCheck[] = [];
  for (const pinned of matchAll(components.mcpServers, pins))
    checks.push(
      await check({ ...owner, name }, pinned, runtime.root, context, () =>
        serverValues(owner, components, [pinned.name, pinned.server], context),
      ),
    );
  return checks;
}

async function check(
  owner: Owner,
  pinned: PinnedServer,
  root: string,
  context: Context,
  values: () => Promise<ServerValues>,
): Promise<SurfaceCheck> {
  const { name: server, surface } = pinned;
  if (!surface) return { server, status: "not-recorded", changes: [] };
  context.step(`Asking the MCP server ${server} for its tools`);
  const { askSurface } = await import("./surface-client.ts");
  try {
    const changes = diffSurfaces(surface, await askSurface(owner, pinned, root, context, await values()));
    return { server, status: changes.length > 0 ? "changed" : "same", changes };
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    return {
      server,
      status: "unreachable",
      changes: error.details.length > 0 ? [...error.details] : [`${error.message}. ${error.hint}`],
    };
  }
}
