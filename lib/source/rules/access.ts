import { launchedParts } from "../../bundle/capabilities/access.ts";
import { scanBundle } from "../../bundle/capabilities/scan.ts";
import type { Bundle } from "../../bundle/model.ts";
import { secretsOf } from "../../bundle/placeholders.ts";
import { type Finding, finding } from "../findings.ts";
import { MANIFEST_FILE } from "../manifest.ts";

/** What each part's own code gives away. Paths cannot be told from code, so `doctor` names those after a trial. */
function guesses(bundle: Bundle): { part: string; missing: string[]; isDeclared: boolean; line: string }[] {
  const parts = launchedParts(bundle);
  const named = new Map(parts.length > 0 ? scanBundle(bundle).secrets : []);
  return parts.map(([part, access]) => {
    const server = part.startsWith("server:") ? bundle.components.mcpServers[part.slice("server:".length)] : undefined;
    const set =
      server?.type === "stdio"
        ? [...Object.keys(server.env), ...secretsOf(server).map(({ variable }) => variable)]
        : [];
    const missing = (named.get(part) ?? []).filter((name) => !set.includes(name) && !access?.env?.includes(name));
    const env = missing.length > 0 ? `, env: [${missing.join(", ")}]` : "";
    return { part, missing, isDeclared: access !== undefined, line: `${part}: { read: [.]${env} }` };
  });
}

/** Lines to start `access:` from, for the parts that have none. */
export function draftAccess(bundle: Bundle): string[] {
  return guesses(bundle).flatMap(({ isDeclared, line }) => (isDeclared ? [] : [line]));
}

/** Says nothing of a bundle in which no part declares: `init` offers that author a draft. */
export function checkDeclaredAccess(bundle: Bundle): Finding[] {
  if (!launchedParts(bundle).some(([, access]) => access)) return [];
  return guesses(bundle).flatMap(({ part, missing, isDeclared, line }) => {
    if (!isDeclared) return [finding("access", MANIFEST_FILE, `${part} declares no access. Start from \`${line}\``)];
    const message = `the code of ${part} names ${missing.join(", ")}, which its \`env\` does not pass`;
    return missing.length > 0 ? [finding("access", MANIFEST_FILE, message)] : [];
  });
}
