import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import * as v from "valibot";
import type { Context } from "../../context.ts";
import { readIfPresent, textOf } from "../../support/files.ts";
import { tryJson } from "../../support/validate.ts";
import { capture, runTool, type ToolJob } from "../tool.ts";
import { basicLogin, type DownloadSettings } from "./downloads.ts";

const settingsSchema = v.object({
  index: v.optional(v.array(v.object({ name: v.optional(v.string()), url: v.string() })), []),
});
const helperSchema = v.object({ headers: v.object({ Authorization: v.array(v.string()) }) });

export function indexAccess(job: ToolJob): DownloadSettings {
  const logins = new Map<string, Promise<string | undefined>>();
  return {
    loginFor(url) {
      const login = logins.get(url.origin) ?? indexLogin(url, job);
      logins.set(url.origin, login);
      return login;
    },
    loginHint: "Give uv the index's login: in its URL, as UV_INDEX_NAME_PASSWORD, in ~/.netrc or with `uv auth login`.",
  };
}

/** The `Authorization` that uv would send to a host. https://docs.astral.sh/uv/concepts/authentication/http/ */
async function indexLogin(url: URL, job: ToolJob): Promise<string | undefined> {
  const { context } = job;
  return (await fromUrls(url, job)) ?? fromVariables(url, context) ?? fromNetrc(url, context) ?? fromStore(url, job);
}

async function fromUrls(url: URL, job: ToolJob): Promise<string | undefined> {
  writeFileSync(join(job.folder, "nothing.txt"), "");
  const { stdout } = await runTool("uv", ["pip", "compile", "nothing.txt", "--emit-index-url", "--no-header"], job);
  const indexes = (stdout.match(/https?:\/\/\S+/g) ?? []).map((text) => new URL(text));
  const found = [url, ...indexes].find(
    ({ origin, username, password }) => origin === url.origin && username + password,
  );
  return found && basicLogin(decodeURIComponent(found.username), decodeURIComponent(found.password));
}

function fromVariables(url: URL, context: Context): string | undefined {
  const { env } = context;
  const named = [...`${env.UV_DEFAULT_INDEX} ${env.UV_INDEX}`.matchAll(/(?<!\S)([\w.-]+)=(\S+)/g)];
  const indexes = [...named.map(([, name, url = ""]) => ({ name, url })), ...configuredIndexes(context)];
  for (const { name, url: address } of indexes) {
    if (!name || !URL.canParse(address) || new URL(address).origin !== url.origin) continue;
    const prefix = `UV_INDEX_${name.toUpperCase().replace(/\W/g, "_")}`;
    const [user, password] = [env[`${prefix}_USERNAME`], env[`${prefix}_PASSWORD`]];
    if (user || password) return basicLogin(user, password);
  }
  return undefined;
}

/** uv has read this file already, and would have refused a broken one. */
function configuredIndexes({ env, home, platform }: Context): { name?: string; url: string }[] {
  const folder = (platform === "win32" ? env.APPDATA : env.XDG_CONFIG_HOME) || join(home, ".config");
  const bytes = readIfPresent(env.UV_CONFIG_FILE || join(folder, "uv", "uv.toml"));
  return bytes ? v.parse(settingsSchema, parse(textOf(bytes))).index : [];
}

function fromNetrc({ hostname }: URL, { env, home }: Context): string | undefined {
  const entries = String(readIfPresent(env.NETRC || join(home, ".netrc")) ?? "").split(
    /(?<!\S)(?=machine\s|default\s)/,
  );
  const field = (entry: string, key: string): string | undefined =>
    new RegExp(`(?<!\\S)${key}\\s+(\\S+)`).exec(entry)?.[1];
  const entry = entries.find((one) => field(one, "machine") === hostname);
  return entry && basicLogin(field(entry, "login"), field(entry, "password"));
}

async function fromStore(url: URL, { folder, context }: ToolJob): Promise<string | undefined> {
  const input = JSON.stringify({ uri: url.href });
  const output = await capture("uv", ["auth", "helper", "--protocol=bazel", "get"], folder, context, { input });
  return tryJson(helperSchema, output?.stdout ?? "")?.headers.Authorization[0];
}
