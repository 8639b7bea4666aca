import { listOf } from "../support/values.ts";
import { channelFiles, channelOf, hookFiles, rulesOf, templateOf } from "./locations.ts";
import type { Component, Place, Profile, Scope, Tier } from "./profile.ts";

export interface Support {
  readonly tier: Tier;
  /** The channel, or why there is none. */
  readonly note?: string;
}

const CHANNELS = {
  hook: "by a session-start hook",
  plugin: "by a plugin",
  rules: "by a rules file",
  block: "by a marked block",
} as const;

export function supportOf(profile: Profile, component: Component, scope: Scope): Support {
  if (profile.observeOnly?.includes(component)) return { tier: "observe-only", note: "never written" };
  const hasPlace = (at: Scope): boolean => placesOf(profile, component).some((place) => templateOf(place, at));
  const isDispatched = component === "hooks" && !hasPlace(scope) && hasPlace("user");
  if (!hasPlace(scope) && !isDispatched) {
    const note = profile.unsupported?.[component === "bindings" || component === "instructions" ? "router" : component];
    return { tier: "unsupported", note: note ?? `no place for this is known at ${scope} scope` };
  }
  const tier = profile.verified?.[scope].includes(component) ? "verified" : "declared";
  if (isDispatched) return { tier, note: "by a dispatch entry" };
  if (component === "commands" && !profile.commands) return { tier, note: "delivered as skills" };
  const text = ["router", "bindings", "instructions"].includes(component) && channelOf(profile, component);
  return text ? { tier, note: CHANNELS[text.channel] } : { tier };
}

export function isWritten({ tier }: Support): boolean {
  return tier === "verified" || tier === "declared";
}

function textPlaces(profile: Profile, component: Component): readonly Place[] {
  const text = channelOf(profile, component);
  if (text && "folder" in text) return [text.folder];
  return (text?.channel === "hook" ? hookFiles(profile) : channelFiles(text)).map(({ path }) => path);
}

function placesOf(profile: Profile, component: Component): readonly Place[] {
  const { hooks, languageServers } = profile;
  switch (component) {
    case "skills":
      return profile.skills.map((folder) => (typeof folder === "object" && "path" in folder ? folder.path : folder));
    case "commands":
      return profile.commands ? [profile.commands.folder] : placesOf(profile, "skills");
    case "agents":
      return profile.agents ? [profile.agents.folder] : [];
    case "router":
    case "bindings":
    case "instructions":
      return textPlaces(profile, component);
    case "hooks":
      return hooks && "folder" in hooks ? [hooks.folder] : hookFiles(profile).map(({ path }) => path);
    case "mcpServers":
      return profile.mcpServers?.files.map(({ path }) => path) ?? [];
    case "workflows":
    case "outputStyles":
      return listOf(profile[component]?.folder);
    case "rules":
      return rulesOf(profile) ? listOf(rulesOf(profile)?.folder) : textPlaces(profile, component);
    case "languageServers":
      if (!languageServers) return [];
      return "folder" in languageServers ? [languageServers.folder] : languageServers.files.map(({ path }) => path);
    case "files":
      return ["{own}"];
  }
}
