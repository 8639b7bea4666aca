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

/** The start of a command, any interpreter with its options, and a relative path, which may be quoted. */
const SCRIPT =
  /((?:^|[;&|(\n])\s*(?:\w+=\S*\s+|(?:exec|env|source|\.|(?:ba|z|da)?sh|node|bun|deno|tsx|python[\d.]*|uv|run|ruby|perl|-[\w-]+)\s+)*)(["']?)(?!\.\.)((?:\.\/)?(?:[\w.-]+\/)*[\w-]+\.\w+|[\w.][\w./-]*\/[\w-]+)\2(?=$|[\s;&|)<>])/g;

/** Gives the plugin's root to each script that the line starts by a relative path, such as `./scripts/x.sh`. */
export function anchorScripts(line: string, isOwn: (path: string) => boolean): string {
  // After a `cd`, the author has said what the path is relative to.
  if (/\bcd\s/.test(line)) return line;
  return line.replace(SCRIPT, (whole, before: string, _quote, path: string) =>
    !path.includes("..") && isOwn(path) ? `${before}"\${PLUGIN_ROOT}/${path.replace(/^\.\//, "")}"` : whole,
  );
}
