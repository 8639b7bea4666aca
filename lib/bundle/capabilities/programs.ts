import { posix } from "node:path";
import { asText, isRecord } from "../../support/values.ts";
import type { BundleIndex, Hook } from "../model.ts";
import { namedHooks } from "../parts.ts";
import { describeServers, type ServerStatus } from "../pins/status.ts";
import type { CodePin } from "../pins.ts";
import { secretsOf } from "../placeholders.ts";
import { headersHelperOf, textsIn, variablesInOptions } from "../server-options.ts";
import { ofSource } from "../settings.ts";
import { type Capability, capability } from "./model.ts";

type PinnedComponents = Pick<BundleIndex, "components" | "pins">;

const HOST_IN_URL = /\b(?:https?|wss?):\/\/(?:[^\s/?#\\]*@)?([^\s/?#\\"']+)/gi;

/** Hooks and servers. The client renders their entries from the config, so the config is what runs. */
export function programsOf(bundle: PinnedComponents): Capability[] {
  const { hooks, languageServers = [] } = bundle.components;
  return [
    ...namedHooks(hooks).map(ofHook),
    ...describeServers(bundle).flatMap((status) => ofServer(bundle, status)),
    ...(bundle.pins.dependencies ?? []).flatMap(({ folder, code }) =>
      ofPackages(posix.join(folder, "package.json"), code),
    ),
    ...languageServers.map((server) => {
      const detail = `${commandLine([server.command, ...(server.args ?? [])])} (language server)`;
      return capability("server", server.name, detail, { substance: server });
    }),
  ];
}

/** Its access is a capability of its own, so that to narrow it needs no yes. */
function ofHook({ name, access: _, ...hook }: Hook & { readonly name: string }): Capability {
  const filter = hook.matcher ?? hook.tools?.join(", ");
  const action = hook.shell ?? (hook.run ? commandLine(hook.run) : describeHandler(hook.native));
  const options = { required: hook.required, timeout: hook.timeout, ...hook.extra };
  const notes = Object.entries(options).flatMap(([key, value]) =>
    value === undefined ? [] : value === true ? key : `${key} ${JSON.stringify(value)}`,
  );
  const detail = notes.length > 0 ? `${action} (${notes.join(", ")})` : action;
  return capability("hook", filter ? `${hook.on} (${filter})` : hook.on, detail, {
    substance: hook,
    part: `hook:${name}`,
  });
}

/** A hook that starts no program, in words. Headers are left out: one may hold a token. */
export function describeHandler(handler: unknown): string {
  if (!isRecord(handler)) return JSON.stringify(handler);
  const { type, prompt, headers: _, ...rest } = handler;
  const fields = Object.entries(rest).map(([key, value]) => `${key} ${asText(value) ?? JSON.stringify(value)}`);
  const asks = asText(prompt) && `asks ${type === "agent" ? "a subagent" : "the model"}: ${prompt}`;
  return [asks || asText(type), fields.length > 0 && `(${fields.join(", ")})`].filter(Boolean).join(" ");
}

function ofServer({ components, pins }: PinnedComponents, status: ServerStatus): Capability[] {
  const { name, kind, pinned, pinnable, tools } = status;
  const part = `server:${name}`;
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
  // A harness signs in at these addresses.
  const options = textsIn([server.extra?.oauth, server.extra?.auth]);
  const [helper, provider] = [headersHelperOf(server), asText(server.extra?.authProviderType)];
  const standsForSetting = (variable: string): boolean =>
    ofSource(components.settings ?? [], server).some((setting) => setting.variable === variable);
  const hosts = [...[...words, ...Object.values(settings), ...options].join(" ").matchAll(HOST_IN_URL)];
  return [
    capability("server", name, `${commandLine(words)} (${notes.join(", ")})`, {
      part,
      substance: [{ ...server, access: undefined }, pinned, tools !== undefined],
      unpinned: (pinnable && !pinned) || undefined,
    }),
    ...hosts.map(([, host = ""]) => capability("host", host, `reached by ${name}`, { part })),
    ...(helper ? [capability("inline-code", `server ${name}`, `${helper} (prints its headers)`, { part })] : []),
    ...(provider ? [capability("secret", provider, `given to ${name}`, { part })] : []),
    ...[...secretsOf(server).filter(({ variable }) => !standsForSetting(variable)), ...variablesInOptions(server)].map(
      ({ variable }) => capability("secret", variable, `given to ${name}`, { part }),
    ),
    ...(pin?.surface?.lock.tools.entries ?? []).map((tool) =>
      capability("tool", `${name}/${tool.name}`, firstLine(tool.surface.description), { part, substance: tool.digest }),
    ),
    ...(pin?.code ? ofPackages(name, pin.code, part) : []),
  ];
}

function ofPackages(server: string, code: CodePin, part?: string): Capability[] {
  if (code.kind === "image") return [capability("package", `${server}: image`, code.digest, { part })];
  if (code.kind === "python") {
    return code.packages.map((pin) =>
      capability("package", `${server}: ${pin.name}`, pin.version ?? pin.url ?? "", {
        part,
        substance: [pin, code.roots.indexOf(pin.name)],
      }),
    );
  }
  return Object.entries(code.packages).map(([folder, { name, version, resolved, integrity, bin }]) => {
    const label = `${server}: ${name ?? folder.split("node_modules/").at(-1)}`;
    // These choose which of the packages' files is started or loaded.
    const role = [bin, code.roots.indexOf(folder.slice("node_modules/".length)), name && folder];
    return capability("package", label, resolved ?? version ?? "", {
      part,
      substance: [version, resolved, integrity, role],
    });
  });
}

export function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

function firstLine(text: unknown): string {
  const [line = ""] = typeof text === "string" ? text.trim().split(/\r?\n/) : [];
  return line.length > 80 ? `${line.slice(0, 77)}...` : line;
}
