import { programName } from "../../bundle/pins/request.ts";
import { LAUNCHER_VARIABLES } from "../../bundle/placeholders.ts";

const SHELL = /^(ba|z|da|k|a)?sh$/;
const SET_BY_SHELL =
  /^(PWD|OLDPWD|PPID|E?UID|RANDOM|SECONDS|IFS|REPLY|OPT(ARG|IND)|(OS|HOST|MACH)TYPE|HOSTNAME|(BASH|ZSH)\w*)$/;
const ASSIGNMENT = /(?<![\w$-])(\w+)\+?=|\$\{(\w+):?=|\bfor +(\w+)|\bread((?: +[\w-]+)+)/g;
const READS_VARIABLES_IN = /(^|[;&|(\n]|\bthen) *(\.|source|eval) /;
/** A setting's name has a dot, which no shell variable has. */
const EXPANSION = /\$\{(?!\w+\.)(?:([A-Za-z_]\w*)(?::-[^$`}]*)?\})?/g;

/**
 * In the script of `sh -c`, escapes each `${...}` that only the shell can fill. The others stay placeholders, so that
 * what the server takes from the user's environment is still shown and passed on. `given` are the server's `env` names.
 */
export function keepingShellVariables(words: readonly string[], given: readonly string[]): string[] {
  const shell = words.findIndex((word) => SHELL.test(programName(word)));
  const flag = shell < 0 ? -1 : words.findIndex((word, index) => index > shell && /^-[a-z]*c[a-z]*$/.test(word));
  const script = flag < 0 ? undefined : words[flag + 1];
  if (script === undefined) return [...words];
  const assigned = [...script.matchAll(ASSIGNMENT)].flatMap(([, ...names]) => names.join(" ").split(" "));
  const isOwn = (name: string, index: number): boolean =>
    [...given, ...assigned].includes(name) ||
    SET_BY_SHELL.test(name) ||
    READS_VARIABLES_IN.test(script) ||
    /\$\{[^}]*$/.test(script.slice(0, index));
  const escaped = script.replace(EXPANSION, (whole, name: string | undefined, index: number) =>
    name === undefined || (!LAUNCHER_VARIABLES.includes(name) && isOwn(name, index)) ? `$${whole}` : whole,
  );
  return words.with(flag + 1, escaped);
}
