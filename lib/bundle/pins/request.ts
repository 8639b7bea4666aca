import type { McpServer } from "../model.ts";
import type { CodePin } from "../pins.ts";

/** A piece of a command line: `args[index]` is `prefix + text`. */
interface Word {
  readonly text: string;
  readonly index: number;
  readonly prefix: string;
}

/** The code that a server's command line asks a package runner or a container engine for. */
export interface CodeRequest {
  readonly kind: CodePin["kind"];
  /** Each package as written, or the one image. */
  readonly specs: readonly Word[];
  /** The program to start, where the command line names it apart from its package. */
  readonly program?: string;
  /** What is passed on to that program. */
  readonly args: readonly string[];
  readonly python?: string;
  /** Why it cannot be pinned as written. */
  readonly problem?: string;
}

interface Grammar {
  readonly kind: CodePin["kind"];
  /** The program and its subcommand. */
  readonly runner: RegExp;
  readonly switches: RegExp;
  readonly valued: RegExp;
}

const GRAMMARS: readonly Grammar[] = [
  {
    kind: "npm",
    runner: /^(npx|pnpx|bunx|npm (exec|x)|(pnpm|yarn) dlx|bun x)$/,
    switches: /^(-[yqs]|--(yes|quiet|silent|prefer-online|prefer-offline|ignore-scripts)(=.*)?)$/,
    valued: /^(-p|--package|--loglevel)$/,
  },
  {
    kind: "python",
    runner: /^(uvx|uv tool run|pipx run)$/,
    switches: /^(-[qvnU]+|--(quiet|verbose|isolated|refresh|upgrade|no-cache|no-progress|native-tls|system-certs))$/,
    valued: /^(--from|--spec|-w|--with|-p|--python)$/,
  },
  {
    kind: "image",
    runner: /^(docker|podman|nerdctl)( container)? run$/,
    switches:
      /^(-[itdPq]+|--(rm|rmi|init|interactive|tty|detach|privileged|read-only|quiet|replace|publish-all|sig-proxy|no-healthcheck|no-hosts|oom-kill-disable|disable-content-trust|use-api-socket|env-host|tls-verify)(=.*)?)$/,
    valued: /^-/,
  },
];

/** Undefined for a server that fetches no code. */
export function requestOf(server: McpServer): CodeRequest | undefined {
  if (server.type !== "stdio") return undefined;
  const words = [programName(server.command), ...server.args];
  // Windows users wrap npx, which is a batch file there.
  const first = words[0] === "cmd" && /^\/c$/i.test(words[1] ?? "") ? 2 : 0;
  for (let end = first + 1; end <= first + 3; end++) {
    const runner = [programName(words[first] ?? ""), ...words.slice(first + 1, end)].join(" ");
    const grammar = GRAMMARS.find((candidate) => candidate.runner.test(runner));
    if (grammar) return readRequest(grammar, server.args, end - 1);
  }
  return undefined;
}

export function programName(command: string): string {
  return command.replace(/^.*[\\/]/, "").replace(/\.(cmd|exe)$/i, "");
}

function readRequest(grammar: Grammar, args: readonly string[], start: number): CodeRequest | undefined {
  const { kind } = grammar;
  const { options, index, unknown } = readOptions(grammar, args, start);
  const refused = (problem: string): CodeRequest => ({ kind, specs: [], args: [], problem });
  if (unknown) return refused(`a pin cannot keep the option ${unknown}`);
  const text = args[index];
  if (!text) return refused(`it names no ${kind === "image" ? "image" : "package"}`);

  const values = (...names: string[]): Word[] => options.filter(({ name }) => names.includes(name));
  const named = { npm: values("-p", "--package"), python: values("--from", "--spec"), image: [] }[kind];
  const added = kind === "python" ? values("-w", "--with") : [];
  const specs = [...(named.length > 0 ? named : [{ text, index, prefix: "" }]), ...added];
  const local = specs.filter((spec) => /^(\$\{PLUGIN_ROOT\}|\.{0,2}\/|\.$|file:|[A-Za-z]:\\)/.test(spec.text));
  if (local.length === specs.length) return undefined;
  if (local.length > 0) return refused("it mixes a local folder with published packages");
  if (specs.some((spec) => spec.text.includes("${"))) return refused("a variable chooses what it fetches");
  if (specs.some((spec) => /^-|\p{Cc}/u.test(spec.text))) return refused("one of its packages is not a package name");
  return {
    kind,
    specs,
    program: named.length > 0 ? text : undefined,
    args: args.slice(index + (kind === "npm" && args[index + 1] === "--" ? 2 : 1)),
    python: kind === "python" ? values("-p", "--python").at(-1)?.text : undefined,
  };
}

interface Options {
  readonly options: readonly (Word & { readonly name: string })[];
  /** Of the first argument that is no option. */
  readonly index: number;
  readonly unknown?: string;
}

function readOptions({ switches, valued }: Grammar, args: readonly string[], start: number): Options {
  const options: (Word & { name: string })[] = [];
  let index = start;
  for (let arg = args[index]; arg?.startsWith("-"); arg = args[++index]) {
    if (arg === "--") return { options, index: index + 1 };
    if (switches.test(arg)) continue;
    // `--name=value`, or a short option that may follow switches and touch its value: `-ieTOKEN`.
    const [prefix = "", long, short] = /^(--[^=]+)=?|^-[it]*(.)=?/.exec(arg) ?? [];
    const name = long ?? `-${short ?? ""}`;
    if (!valued.test(name)) return { options, index, unknown: name };
    if (prefix === arg && !arg.endsWith("="))
      options.push({ name, index: ++index, prefix: "", text: args[index] ?? "" });
    else options.push({ name, index, prefix, text: arg.slice(prefix.length) });
  }
  return { options, index };
}
