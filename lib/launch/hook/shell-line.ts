/** An escape, a variable, or a sign that opens or closes quoting. */
const TOKEN = /\\.|\$\{(\w+)\}|\$(\w+)|\$\(|['"`()]/gs;
const CLOSERS: Readonly<Record<string, string>> = { "'": "'", '"': '"', "`": "`", "$(": ")", "(": ")" };

/** Authors write `sh ${CLAUDE_PLUGIN_ROOT}/end.sh`, which falls apart once the path has a space. */
export function quoteVariables(line: string, variables: Readonly<Record<string, string>>): string {
  const open: string[] = [];
  return line.replace(TOKEN, (token, braced: string | undefined, bare: string | undefined, at: number) => {
    const inside = open.at(-1);
    const name = braced ?? bare;
    if (name === undefined) {
      const opens = inside !== "'" && (inside !== '"' || token === "$(" || token === "`");
      if (token === inside) open.pop();
      else if (opens && CLOSERS[token]) open.push(CLOSERS[token]);
      return token;
    }
    if (!Object.hasOwn(variables, name) || inside === '"') return token;
    // A plugin's own harness fills in the braced form as text, so authors also put it in single quotes.
    if (inside === "'") return braced && line[at - 1] === "'" ? `'"${token}"'` : token;
    return /[\s*?[]/.test(variables[name] ?? "") ? `"${token}"` : token;
  });
}
