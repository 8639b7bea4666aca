import { SkillociError } from "../../lib/errors.ts";
import { keygen } from "../../lib/operations/keygen.ts";
import type { Command } from "../command.ts";
import { shortPath } from "../format.ts";
import type { Terminal } from "../terminal.ts";

export const run: Command = async ({ flags, common, terminal }) => {
  const password = terminal.interactive ? () => askTwice(terminal) : undefined;
  const result = await keygen({ ...common, output: flags.output, force: flags.force, password });
  const privateKey = shortPath(result.privateKeyFile);
  return {
    result,
    lines: [
      { text: `Made ${result.signer}`, style: "good" },
      `  private  ${privateKey}  (${result.ignoredByGit ? "git ignores it in this clone; keep a copy elsewhere" : "keep it out of git, and keep a copy"})`,
      `  public   ${shortPath(result.publicKeyFile)}  (give it to those who pull)`,
      flags.output
        ? "Sign with it by giving the private file to `skilloci push REF --key FILE`."
        : "`skilloci push REF` now signs with it.",
    ],
  };
};

async function askTwice(terminal: Terminal): Promise<string> {
  const password = await terminal.password("Password for the new key (empty for none)");
  if (password === "" || password === (await terminal.password("The same password again"))) return password;
  throw new SkillociError("invalid-input", "The two passwords differ; no key was made", {
    hint: "Run the command again.",
  });
}
