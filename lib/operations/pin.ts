import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { contentOf, extract } from "../bundle/content.ts";
import type { BundleDiff } from "../bundle/diff.ts";
import { matchAll, type PinnedServer, runsScripts } from "../bundle/pins/match.ts";
import { describeServers, type ServerStatus } from "../bundle/pins/status.ts";
import type { Pins, ServerPin, SourcePin } from "../bundle/pins.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { describeChange, normalized, type PinContext, pinServer, staleness } from "../pins/resolve.ts";
import { inlineScripts, isScriptLocked, lockScript } from "../pins/scripts.ts";
import { type PinnedSources, pinSources, reviewOfPins } from "../publish/compose-pins.ts";
import { PINS_FILE } from "../resolve/source-pins.ts";
import { type Session, withSession } from "../session.ts";
import type { ComposedSource } from "../source/compose/flatten.ts";
import { lintFailure, lintSource } from "../source/lint.ts";
import type { Source } from "../source/read.ts";
import { writeAtomically } from "../support/files.ts";
import { compareText, formatJson } from "../support/json.ts";
import { unlessEmpty } from "../support/values.ts";

export interface PinOptions extends CommonOptions, RegistryOptions {
  /** The source folder. Default: the working folder. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Resolve again what is already pinned. */
  readonly update?: boolean;
  /** Write nothing, and report in `changes` what is stale. */
  readonly check?: boolean;
  /** Whether servers of a source that was added or moved may be started. A function is shown what is new, and asked. */
  readonly approve?: boolean | ((diff: BundleDiff, servers: readonly string[]) => Promise<boolean>);
}

export interface PinResult {
  /** Where skilloci.pins.json is, or would be. */
  readonly file: string;
  readonly servers: readonly ServerStatus[];
  /** The Python scripts that get a lock beside them, relative to the plugin root. */
  readonly scripts: readonly string[];
  /** What was changed or, with `check`, is stale. Each line starts with its source, server or script. */
  readonly changes: readonly string[];
  /** What each entry of `sources:` is fixed to. Folders need no pin. */
  readonly sources?: readonly SourcePin[];
  /** What the bundle holds now that it did not with the earlier pins, when a source moved or was added. */
  readonly diff?: BundleDiff;
}

/** Fixes each source, resolves each MCP server to exact, hashed code, records its tools, and locks the Python scripts. */
export function pin(options: PinOptions = {}): Promise<PinResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    if (options.check && options.update) {
      throw new SkillociError("invalid-input", "--check and --update exclude each other", {
        hint: "Pass one of them.",
      });
    }
    const folder = resolve(context.cwd, options.dir ?? ".");
    const sources = await pinSources(session, folder, options);
    const { source } = sources;
    requireReadable(source);

    const { bundle, root } = source;
    const registry = { plainHttp: options.plainHttp, caFile: options.caFile };
    const pinning = {
      minPackageAge: source.manifest.minPackageAge?.toString(),
      bundle: bundle.name,
      root,
      settings: bundle.components.settings,
      update: options.update ?? false,
      registry,
      context,
    };
    const jobs = await serversToPin(session, source, pinning);
    const undeclared = bundle.pins.servers.filter(({ name }) => !Object.hasOwn(bundle.components.mcpServers, name));
    // Plugins that share a marketplace's root share its pins file.
    const others = options.plugin !== undefined && root === folder ? undeclared : [];
    const origins = Object.keys(bundle.origins ?? {});
    const scripts = inlineScripts(bundle).filter((path) => !origins.some((origin) => path.startsWith(`${origin}/`)));
    const file = join(root, PINS_FILE);

    const isUnseen = ([{ server }]: ServerToPin): boolean =>
      sources.changes.length > 0 && server.origin !== undefined && server.type === "stdio";
    if (!options.check) await requireYes(sources, jobs.filter(isUnseen), options);
    const servers = options.check
      ? await check(
          source,
          jobs.filter((job) => !isUnseen(job)),
          others,
        )
      : await renew(source, jobs, others);
    const { pins } = servers;
    const changes = [...sources.changes, ...servers.changes];
    const own = {
      ...pins,
      servers: pins.servers.filter(({ name }) => !source.inherited.has(name)),
      sources: unlessEmpty(sources.pins),
    };
    if (!options.check && (changes.length > 0 || (options.update && own.servers.length + sources.pins.length > 0)))
      writeAtomically(file, formatJson(own));
    for (const path of scripts) {
      if (!options.check && (await lockScript(root, path, pinning.update, context))) changes.push(`${path}: locked`);
      if (options.check && !(await isScriptLocked(root, path, context)))
        changes.push(`${path}: its lock is stale or missing`);
    }
    const diff = options.check ? undefined : reviewOfPins(sources, { ...bundle, pins });
    return { file, servers: describeServers({ ...bundle, pins }), scripts, changes, sources: own.sources, diff };
  });
}

/** Pinning a server runs its code on the publisher's machine, so what a source brings is shown first. */
async function requireYes(
  sources: PinnedSources,
  jobs: readonly ServerToPin[],
  { approve }: PinOptions,
): Promise<void> {
  const names = jobs.flatMap(([{ name, server }]) => (server.surface !== false || runsScripts(server) ? [name] : []));
  const diff = names.length > 0 && approve !== true && reviewOfPins(sources, sources.source.bundle);
  if (!diff || (approve && (await approve(diff, names)))) return;
  throw new SkillociError("needs-approval", "Pinning would start code that a source has changed, so nothing was done", {
    details: [...sources.changes, ...names.map((name) => `would start the MCP server ${name}`)],
    hint: "If you trust it, run the same command with --yes.",
  });
}

interface ServerPins {
  readonly pins: Pins;
  readonly changes: string[];
}

type ServerToPin = readonly [PinnedServer, PinContext];

/** Those whose source brought no pin, each with the plugin root to start it in. */
async function serversToPin(
  session: Session,
  { bundle, inherited }: ComposedSource,
  pinning: PinContext,
): Promise<ServerToPin[]> {
  const servers = matchAll(bundle.components.mcpServers, bundle.pins).filter(({ name }) => !inherited.has(name));
  if (!servers.some(({ server }) => server.origin)) return servers.map((known) => [known, pinning]);
  const tree = session.scratch();
  await extract(contentOf(bundle), ({ path }) => [join(tree, path)]);
  return servers.map((known) => {
    const root = known.server.origin ? join(tree, known.server.origin) : pinning.root;
    // A source that is only a server has no files.
    mkdirSync(root, { recursive: true });
    return [known, { ...pinning, root }];
  });
}

async function renew(
  { bundle, inherited }: ComposedSource,
  jobs: readonly ServerToPin[],
  others: readonly ServerPin[],
): Promise<ServerPins> {
  const entries = [...others, ...bundle.pins.servers.filter(({ name }) => inherited.has(name))];
  for (const job of jobs) entries.push(await pinServer(...job));
  const recorded = entries.filter(({ code, surface }) => code || surface);
  const pins = normalized(recorded.sort((a, b) => compareText(a.name, b.name)));
  const names = new Set([...pins.servers, ...bundle.pins.servers].map(({ name }) => name));
  const changes = [...names].flatMap((name) => {
    const [before, after] = [bundle.pins, pins].map(({ servers }) => servers.find((entry) => entry.name === name));
    return describeChange(before, after).map((change) => `${name}: ${change}`);
  });
  return { pins, changes };
}

async function check(
  { bundle }: Source,
  jobs: readonly ServerToPin[],
  others: readonly ServerPin[],
): Promise<ServerPins> {
  const { pins, components } = bundle;
  const changes = pins.servers
    .filter((entry) => !Object.hasOwn(components.mcpServers, entry.name) && !others.includes(entry))
    .map(({ name }) => `${name}: no longer declared`);
  for (const [known, pinning] of jobs) {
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
