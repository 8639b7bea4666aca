import type { McpServer } from "../../bundle/model.ts";
import { isSwitchedOff, millisecondsOf, OPTION_KEYS, toolFilterOf } from "../../bundle/server-options.ts";
import type { JsonObject } from "../../support/json.ts";
import { hasSlot, type Values } from "../../support/template.ts";
import { asText, isRecord, listOf } from "../../support/values.ts";

interface TranslatedOptions {
  /** For the slots of a profile's template. */
  readonly values: Values;
  /** The keys of `extra` that the template has no slot for. */
  readonly untranslated: readonly string[];
  /** Set where the entry would drop a limit. */
  readonly obstacle?: string;
}

export function translateOptions(server: McpServer, template: JsonObject): TranslatedOptions {
  const { included, excluded } = toolFilterOf(server);
  const [startup, timeout] = [millisecondsOf(server, "startup"), millisecondsOf(server, "timeout")];
  // Its other values may let a tool run unasked.
  const asksFirst = server.extra?.[OPTION_KEYS.approval[0]] === "prompt" ? "prompt" : undefined;
  const slots: Record<keyof typeof OPTION_KEYS, Values> = {
    included: { includedTools: included && [...included] },
    excluded: { excludedTools: [...excluded] },
    enabled: { enabled: isSwitchedOff(server) ? false : undefined },
    startup: { startupMilliseconds: startup, startupSeconds: startup && startup / 1000 },
    timeout: { toolMilliseconds: timeout, toolSeconds: timeout && timeout / 1000 },
    approval: { asksFirst },
    oauth: oauthValues(server),
  };
  const isWritten = (option: keyof typeof slots): boolean =>
    Object.keys(slots[option]).some((name) => hasSlot(template, name));
  // A limit is either written or stops the entry, so it is never among the losses.
  const settled = (["startup", "timeout", "oauth", ...(asksFirst ? (["approval"] as const) : [])] as const)
    .filter(isWritten)
    .flatMap((option) => [...OPTION_KEYS[option]]);
  const limits = [...OPTION_KEYS.included, ...OPTION_KEYS.excluded, ...OPTION_KEYS.enabled];
  // The launcher runs it, and its entry is a local server's.
  const launched = server.type === "stdio" ? ["headersHelper"] : [];
  const isOff = included?.length === 0 || (isSwitchedOff(server) && !isWritten("enabled"));
  return {
    values: Object.assign({}, ...Object.values(slots)),
    untranslated: Object.entries(server.extra ?? {}).flatMap(([key, value]) =>
      [...settled, ...launched].includes(key) || ((limits as string[]).includes(key) && !isRecord(value)) ? [] : key,
    ),
    obstacle: isOff
      ? "its author switched it off"
      : dropsToolFilter(server, template)
        ? "its author limits its tools, and the harness cannot"
        : undefined,
  };
}

export function dropsToolFilter(server: McpServer, template: JsonObject): boolean {
  const { included, excluded } = toolFilterOf(server);
  return (
    (included && !hasSlot(template, "includedTools")) || (excluded.length > 0 && !hasSlot(template, "excludedTools"))
  );
}

function oauthValues({ extra = {} }: McpServer): Values {
  const given: Record<string, unknown> = {
    scopes: extra.scopes,
    ...listOf<unknown>([extra.oauth, extra.auth]).find(isRecord),
  };
  const port = Number(given.callbackPort ?? given.callback_port ?? /:(\d+)\//.exec(String(given.redirectUri))?.[1]);
  const scopes = listOf(given.scopes ?? given.scope).flatMap((one) => String(one).split(" ").filter(Boolean));
  return {
    clientId: asText(given.clientId ?? given.client_id ?? given.CLIENT_ID),
    clientSecret: asText(given.clientSecret ?? given.client_secret ?? given.CLIENT_SECRET),
    callbackPort: port || undefined,
    redirectUri: asText(given.redirectUri) ?? (port ? `http://localhost:${port}/callback` : undefined),
    scopes,
    scopeLine: scopes.join(" ") || undefined,
  };
}
