export interface TextMatch {
  readonly index: number;
  readonly message: string;
}

/** A quick filter: `unpinnedCommand` finds nothing in a text without one of these. */
export const COMMAND_WORDS = ["npx ", "uvx ", "pip install ", "pip3 install ", "python ", "python3 "];

// Only where a command can start, so that prose about these programs is left alone.
const COMMAND =
  /(?<=(?:^|[`;&|(])[ \t]{0,12}(?:\$ |uv |python3? -m )?)(npx|uvx|pip3? install|python3?) +([^\n`;&|)#]+)/gm;
const EXACT = /.(@|==)v?\d+\.\d+\.\d+|.==\d[\d.]*["']?$|[@#][0-9a-f]{40}/;
const NOT_A_PACKAGE = /^["']?[.$/<{]/;

/** The first command that runs a package without a fixed version, or whichever Python is on PATH. */
export function unpinnedCommand(text: string): TextMatch | undefined {
  for (const { 1: program = "", 2: rest = "", index } of text.matchAll(COMMAND)) {
    const words = rest.trim().split(/\s+/);
    const operands = words.filter((word) => /^["']?[\w@.$/<{]/.test(word));
    if (program.startsWith("python")) {
      if (/\.py["']?$/.test(operands[0] ?? "")) return { index, message: `runs whichever ${program} is on PATH` };
    } else if (!words.some((word) => /^(-r|--requirement|--no|--no-install|--offline)$/.test(word))) {
      const packages = program.startsWith("pip") ? operands : operands.slice(0, 1);
      const loose = packages.find((word) => !EXACT.test(word) && !NOT_A_PACKAGE.test(word));
      // An address may hold a password.
      const shown = loose?.replace(/\/\/[^/]*@/, "//");
      if (shown) return { index, message: `runs \`${program} ${shown}\` with no exact version` };
    }
  }
  return undefined;
}
