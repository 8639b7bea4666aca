import { digestOf } from "../support/digest.ts";
import { isData, scriptsOf } from "./capabilities-scripts.ts";
import { canonicalJson } from "./config.ts";
import type { BundleIndex, Grants, Hook } from "./model.ts";
import { filesUnder } from "./paths.ts";
import { describeServers, type ServerStatus } from "./pins/status.ts";
import type { CodePin } from "./pins.ts";
import { secretsOf } from "./placeholders.ts";

const KINDS = [
  "signer",
  "hook",
  "server",
  "inline-code",
  "host",
  "secret",
  "tool",
  "allowed-tool",
  "router",
  "adapter-file",
  "script",
  "data",
  "package",
] as const;

/** Something that a bundle can run or reach, or someone whom it makes you trust. */
export interface Capability {
  readonly kind: (typeof KINDS)[number];
  readonly name: string;
  readonly detail: string;
  /** Of all that decides what it does, so it differs even where `detail` does not. */
  readonly digest: string;
}

const HOST_IN_URL = /\b(?:https?|wss?):\/\/(?:[^\s/?#\\]*@)?([^\s/?#\\"']+)/gi;

/** The weightiest kinds come first. No signers: the bundle is unsigned. */
export function capabilitiesOf(bundle: BundleIndex, signers: readonly string[]): Capability[] {
  const { hooks, skills, commands, agents, router, adapters, extras = [], languageServers = [] } = bundle.components;
  const all = [
    ...(signers.length > 0
      ? signers.map((signer) => capability("signer", signer, ""))
      : [capability("signer", "nobody", "the bundle is unsigned")]),
    ...hooks.map(ofHook),
    ...describeServers(bundle).flatMap((status) => ofServer(bundle, status)),
    ...languageServers.map((server) =>
      capability(
        "server",
        server.name,
        `${commandLine([server.command, ...(server.args ?? [])])} (language server)`,
        server,
      ),
    ),
    ...extras.flatMap(({ kind, name }) =>
      kind === "rules" ? capability("router", `rule ${name}`, "in conversations") : [],
    ),
    ...skills.flatMap((skill) => ofGrants(`skill ${skill.name}`, skill)),
    ...commands.flatMap((command) => ofGrants(`command ${command.name}`, command)),
    ...agents.flatMap((agent) => ofGrants(`subagent ${agent.name}`, agent)),
    ...(router ? [capability("router", router, "in every conversation")] : []),
    ...Object.entries(adapters).flatMap(([harness, { files }]) =>
      (files ? filesUnder(bundle.files, files) : []).map((file) =>
        capability("adapter-file", file.path, `for ${harness}`, [harness, file]),
      ),
    ),
    ...scriptsOf(bundle).map((file) =>
      isData(file) && !file.executable
        ? capability("data", file.path, "a script may read it", file)
        : capability("script", file.path, file.executable ? "executable" : "", file),
    ),
  ];
  const distinct = new Map(all.map((found) => [found.digest, found]));
  return [...distinct.values()].sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

/** What `after` has that `before` has not, or has in another form. */
export function newCapabilities(before: readonly Capability[], after: readonly Capability[]): Capability[] {
  const known = new Set(before.map(({ digest }) => digest));
  return after.filter(({ digest }) => !known.has(digest));
}

function ofHook(hook: Hook): Capability {
  const filter = hook.matcher ?? hook.tools?.join(", ");
  const action = hook.shell ?? (hook.run ? commandLine(hook.run) : JSON.stringify(hook.native));
  const options = { required: hook.required, timeout: hook.timeout, ...hook.extra };
  const notes = Object.entries(options).flatMap(([key, value]) =>
    value === undefined ? [] : value === true ? key : `${key} ${JSON.stringify(value)}`,
  );
  const detail = notes.length > 0 ? `${action} (${notes.join(", ")})` : action;
  return capability("hook", filter ? `${hook.on} (${filter})` : hook.on, detail, hook);
}

function ofServer({ components, pins }: BundleIndex, { name, kind, pinned, tools }: ServerStatus): Capability[] {
  const server = components.mcpServers[name];
  if (!server) return [];
  const pin = pins.servers.find((candidate) => candidate.name === name);
  const [words, settings] =
    server.type === "stdio" ? [[server.command, ...server.args], server.env] : [[server.url], server.headers];
  const notes = [kind === "path" ? "on PATH" : kind, pinned ? "pinned" : "not pinned"];
  if (tools) notes.push("tools recorded");
  if (server.type === "stdio" && server.installScripts) notes.push("runs install scripts");
  // Values are left out: one may be a token.
  if (Object.keys(settings).length > 0) notes.push(`sets ${Object.keys(settings).sort().join(" ")}`);
  const hosts = [...[...words, ...Object.values(settings)].join(" ").matchAll(HOST_IN_URL)];
  return [
    capability("server", name, `${commandLine(words)} (${notes.join(", ")})`, [server, pinned, tools !== undefined]),
    ...hosts.map(([, host = ""]) => capability("host", host, `reached by ${name}`)),
    ...secretsOf(server).map(({ variable }) => capability("secret", variable, `given to ${name}`)),
    ...(pin?.surface?.lock.tools.entries ?? []).map((tool) =>
      capability("tool", `${name}/${tool.name}`, firstLine(tool.surface.description), tool.digest),
    ),
    ...(pin?.code ? ofPackages(name, pin.code) : []),
  ];
}

function ofGrants(owner: string, { allowedTools = [], runs = [] }: Grants): Capability[] {
  return [
    ...allowedTools.map((tool) => capability("allowed-tool", `${owner}: ${tool}`, "used without asking")),
    ...runs.map((code) => capability("inline-code", owner, code)),
  ];
}

function ofPackages(server: string, code: CodePin): Capability[] {
  if (code.kind === "image") return [capability("package", `${server}: image`, code.digest)];
  if (code.kind === "python") {
    return code.packages.map((pin) =>
      capability("package", `${server}: ${pin.name}`, pin.version ?? pin.url ?? "", pin),
    );
  }
  return Object.entries(code.packages).map(([folder, { name, version, resolved, integrity }]) => {
    const label = `${server}: ${name ?? folder.split("node_modules/").at(-1)}`;
    return capability("package", label, resolved ?? version ?? "", [version, resolved, integrity]);
  });
}

function capability(kind: Capability["kind"], name: string, detail: string, substance: unknown = detail): Capability {
  return { kind, name, detail, digest: digestOf(canonicalJson([kind, name, substance])) };
}

function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

function firstLine(text: unknown): string {
  const [line = ""] = typeof text === "string" ? text.trim().split(/\r?\n/) : [];
  return line.length > 80 ? `${line.slice(0, 77)}...` : line;
}
