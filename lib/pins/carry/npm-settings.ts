import { SkillociError } from "../../errors.ts";
import { readIfPresent, textOf } from "../../support/files.ts";
import { npm } from "../npm.ts";
import { basicLogin, type DownloadSettings } from "./downloads.ts";
import type { DownloadJob } from "./gathering.ts";

const PUBLIC_REGISTRY = "https://registry.npmjs.org/";

/** How the user's npm reaches its registries. */
export interface NpmSettings extends DownloadSettings {
  /** Ends with `/`. */
  registryOf(name: string): URL;
}

type NpmrcValues = ReadonlyMap<string, string>;

/** Read from the files, because npm prints no setting that may hold a secret. https://docs.npmjs.com/cli/configuring-npm/npmrc */
export async function readNpmSettings(job: DownloadJob): Promise<NpmSettings> {
  const { env } = job.context;
  const files = entriesOf(await npm(["config", "get", "globalconfig", "userconfig"], job));
  const written = files.flatMap(([, path]) => entriesOf(textOf(readIfPresent(path) ?? Buffer.alloc(0))));
  const expand = (text: string): string => text.replace(/\$\{([^}?]+)\??\}/g, (_, name: string) => env[name] ?? "");
  const variables = Object.entries(env).flatMap(([variable, value]): [string, string][] => {
    const key = /^npm_config_(.+)/i.exec(variable)?.[1];
    return key && value ? [[key.startsWith("//") ? key : key.toLowerCase().replace(/(?!^)_/g, "-"), value]] : [];
  });
  const settings = new Map([...written.map(([key, value]) => [expand(key), expand(value)] as const), ...variables]);

  const registryOf = (name: string): URL => {
    const address = settings.get(`${name.split("/")[0]}:registry`) || settings.get("registry") || PUBLIC_REGISTRY;
    if (URL.canParse(address)) return new URL(address.replace(/\/?$/, "/"));
    throw new SkillociError("invalid-input", `npm's registry for ${name} is not a URL`, {
      hint: "Correct it in your own ~/.npmrc, as in registry=https://npm.example.com/.",
    });
  };
  const proxy = [settings.get("https-proxy"), settings.get("proxy")].find((one) => one && !/^(false|null)$/.test(one));
  const noProxy = settings.get("noproxy");
  return {
    registryOf,
    env: { ...(proxy && { http_proxy: proxy, https_proxy: proxy }), ...(noProxy && { no_proxy: noProxy }) },
    caFile: settings.get("cafile"),
    loginFor: async (url) => loginFor(url, settings),
    loginHint: "Check the credentials in your own ~/.npmrc.",
  };
}

function entriesOf(ini: string): [string, string][] {
  const lines = ini.matchAll(/^[ \t]*([^\s;#=]+)[ \t]*=[ \t]*(?:"(.*)"|'(.*)'|([^;#\r\n]*))/gm);
  return Array.from(lines, ([, key = "", double, single, bare = ""]) => [key, double ?? single ?? bare.trim()]);
}

/** The login of the longest `//HOST/PATH` that the address starts with. */
function loginFor({ host, pathname, username, password }: URL, settings: NpmrcValues): string | undefined {
  for (let prefix = `//${host}${pathname}`; prefix.length > 2; prefix = prefix.replace(/([^/]+|\/)$/, "")) {
    const [token, encoded, user, secret] = ["_authToken", "_auth", "username", "_password"].map((field) =>
      settings.get(`${prefix}:${field}`),
    );
    if (token) return `Bearer ${token}`;
    if (encoded) return `Basic ${encoded}`;
    if (user && secret) return basicLogin(user, Buffer.from(secret, "base64").toString());
  }
  return username ? basicLogin(decodeURIComponent(username), decodeURIComponent(password)) : undefined;
}
