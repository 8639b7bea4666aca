export interface Challenge {
  /** Lower case: Nexus writes BASIC. https://github.com/dotnet/sdk-container-builds/issues/527 */
  readonly scheme: string;
  readonly parameters: ReadonlyMap<string, string>;
}

// A word alone starts a challenge; with = it is a parameter. Quoted values hold commas.
const ITEM = /([\w.+-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** https://www.rfc-editor.org/rfc/rfc9110#section-11.6.1 */
export function parseChallenges(header: string): Challenge[] {
  const challenges: { scheme: string; parameters: Map<string, string> }[] = [];
  for (const [, name = "", quoted, bare] of header.matchAll(ITEM)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: name.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(name.toLowerCase(), value);
  }
  return challenges;
}

/** One scope for each resource, in the order given, since some servers choke on repeats: https://github.com/helm/helm/issues/6214 */
export function mergeScopes(scopes: readonly string[]): string[] {
  const actions = new Map<string, string[]>();
  for (const scope of scopes.filter((candidate) => candidate.includes(":"))) {
    const colon = scope.lastIndexOf(":");
    const resource = scope.slice(0, colon);
    actions.set(resource, [...(actions.get(resource) ?? []), ...scope.slice(colon + 1).split(",")]);
  }
  return [...actions].map(([resource, names]) => `${resource}:${[...new Set(names)].sort().join(",")}`);
}

/** For a challenge that names no scope: the right to read the repository in a URL. */
export function pullScopesOf({ pathname }: URL): string[] {
  const [, repository] = /^\/v2\/(.+)\/(?:manifests|blobs|tags|referrers)\//.exec(pathname) ?? [];
  return repository ? [`repository:${repository}:pull`] : [];
}
