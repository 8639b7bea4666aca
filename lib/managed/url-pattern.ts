/**
 * `*` stands for any text, but in the host it does not reach into the path. A pattern with no path covers every path.
 * `loosely`, as for a deny list, it also passes over the URL's query and a slash at the end.
 */
export function matchesUrl(pattern: string, text: string, loosely: boolean): boolean {
  if (pattern === "*") return true;
  const [, origin = "", rest = ""] = /^([^/]*\/\/[^/]*)(.*)$/s.exec(pattern) ?? [];
  if (!URL.canParse(text)) return pattern === text;
  const { protocol, hostname, port, pathname, search } = new URL(text);
  const host = `${protocol}//${hostname.replace(/\.$/, "")}`;
  const usual = protocol === "https:" ? "443" : "80";
  const origins = [`${host}:${port || usual}`, ...(port ? [] : [host])];
  const bare = pathname.replace(/\/$/, "");
  const paths = [pathname + search, ...(loosely ? [bare, `${bare}/`] : [])];
  return (
    origins.some((one) => fits(origin.toLowerCase(), one)) && (rest === "" || paths.some((one) => fits(rest, one)))
  );
}

function fits(pattern: string, text: string): boolean {
  const pieces = pattern.split(/\*+/).map((piece) => piece.replace(/\W/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "s").test(text);
}
