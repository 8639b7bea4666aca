/** What the bundle adds to every conversation, at four characters a token. */
export interface TokenEstimate {
  readonly total: number;
  /** The name and description of each skill, command and subagent. */
  readonly descriptions: number;
  readonly router: number;
}

const CHARACTERS_PER_TOKEN = 4;

/** `listed` holds the skills, commands and subagents. */
export function tokenEstimate(
  listed: readonly { readonly name: string; readonly description?: string }[],
  routerText: string,
): TokenEstimate {
  const tokensOf = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);
  const descriptions = tokensOf(listed.map(({ name, description = "" }) => `${name}: ${description}`).join("\n"));
  const router = tokensOf(routerText);
  return { total: descriptions + router, descriptions, router };
}
