import { join, resolve } from "node:path";
import { matchAll } from "../bundle/pins/match.ts";
import { describeServers, type ServerStatus } from "../bundle/pins/status.ts";
import type { Pins, ServerPin } from "../bundle/pins.ts";
import type { CommonOptions } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { describeChange, normalized, type Pinning, pinServer, staleness } from "../pins/resolve.ts";
import { inlineScripts, isScriptLocked, lockScript } from "../pins/scripts.ts";
import { withSession } from "../session.ts";
import { lintFailure, lintSource } from "../source/lint.ts";
import { readSource, type Source } from "../source/read.ts";
import { writeAtomically } from "../support/files.ts";
import { compareText, formatJson } from "../support/json.ts";

export interface PinOptions extends CommonOptions, RegistryOptions {
  /** The source folder. Default: the working folder. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Resolve again what is already pinned. */
  readonly update?: boolean;
  /** Write nothing, and report in `changes` what is stale. */
  readonly check?: boolean;
}

export interface PinResult {
  /** Where skilloci.pins.json is, or would be. */
  readonly file: string;
  readonly servers: readonly ServerStatus[];
  /** The Python scripts that get a lock beside them, relative to the plugin root. */
  readonly scripts: readonly string[];
  /** What was changed or, with `check`, is stale. Each line starts with its server or script. */
  readonly changes: readonly string[];
}

/** Resolves each MCP server to exact, hashed code, records its tools, and locks the Python scripts. */
export function pin(options: PinOptions = {}): Promise<PinResult> {
  return withSession(options, async ({ context }) => {
    if (options.check && options.update) {
      throw new SkillociError("invalid-input", "--check and --update exclude each other", {
        hint: "Pass one of them.",
      });
    }
    const folder = resolve(context.cwd, options.dir ?? ".");
    const read = (ignore?: "pins"): Promise<Source> => readSource(folder, { plugin: options.plugin, ignore }, context);
    // With --update, a damaged file is replaced. Any other fault shows again on the second reading.
    const source = await read().catch((error: unknown) => {
      if (options.update && hasCode(error, "invalid-input")) return read("pins");
      throw error;
    });
    requireReadable(source);

    const { bundle, root } = source;
    const registry = { plainHttp: options.plainHttp, caFile: options.caFile };
    const pinning = { root, update: options.update ?? false, registry, context };
    const undeclared = bundle.pins.servers.filter(({ name }) => !Object.hasOwn(bundle.components.mcpServers, name));
    // Plugins that share a marketplace's root share its pins file.
    const others = options.plugin !== undefined && root === folder ? undeclared : [];
    const scripts = inlineScripts(bundle);
    const file = join(root, "skilloci.pins.json");

    const { pins, changes } = options.check
      ? await check(source, others, pinning)
      : await renew(source, others, pinning);
    if (!options.check && (changes.length > 0 || (options.update && pins.servers.length > 0))) {
      writeAtomically(file, formatJson(pins));
    }
    for (const path of scripts) {
      if (!options.check && (await lockScript(root, path, pinning.update, context))) changes.push(`${path}: locked`);
      if (options.check && !(await isScriptLocked(root, path, context)))
        changes.push(`${path}: its lock is stale or missing`);
    }
    return { file, servers: describeServers({ ...bundle, pins }), scripts, changes };
  });
}

interface Outcome {
  readonly pins: Pins;
  readonly changes: string[];
}

async function renew({ bundle }: Source, others: readonly ServerPin[], pinning: Pinning): Promise<Outcome> {
  const entries = [...others];
  for (const known of matchAll(bundle.components.mcpServers, bundle.pins))
    entries.push(await pinServer(known, pinning));
  const recorded = entries.filter(({ code, surface }) => code || surface);
  const pins = normalized(recorded.sort((a, b) => compareText(a.name, b.name)));
  const names = new Set([...pins.servers, ...bundle.pins.servers].map(({ name }) => name));
  const changes = [...names].flatMap((name) => {
    const [before, after] = [bundle.pins, pins].map(({ servers }) => servers.find((entry) => entry.name === name));
    return describeChange(before, after).map((change) => `${name}: ${change}`);
  });
  return { pins, changes };
}

async function check({ bundle }: Source, others: readonly ServerPin[], pinning: Pinning): Promise<Outcome> {
  const { pins, components } = bundle;
  const changes = pins.servers
    .filter((entry) => !Object.hasOwn(components.mcpServers, entry.name) && !others.includes(entry))
    .map(({ name }) => `${name}: no longer declared`);
  for (const known of matchAll(components.mcpServers, pins)) {
    changes.push(...(await staleness(known, pinning)).map((reason) => `${known.name}: ${reason}`));
  }
  return { pins, changes };
}

/** A server whose declaration cannot be read would look removed, and lose its pin. */
function requireReadable(source: Source): void {
  const report = lintSource(source);
  const findings = report.findings.filter(({ rule }) => rule === "unreadable" || rule === "unknown-placeholder");
  const failure = lintFailure({ ...report, findings });
  if (failure) throw failure;
}
