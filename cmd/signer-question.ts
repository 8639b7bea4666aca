import type { AcceptanceOptions } from "../lib/sync/acceptance.ts";
import type { Invocation } from "./command.ts";

/** Without a terminal, running the command is the answer. */
export function signerQuestion({ flags, terminal }: Invocation): AcceptanceOptions["confirmSigners"] {
  if (!terminal.interactive || flags.yes) return undefined;
  return (signers) => {
    terminal.tell([
      "The lockfile names what you have not accepted before:",
      ...signers.map(
        ({ name, repository, signer }) =>
          `  ${name}, from ${repository}, ${signer ? `signed by ${signer}` : "UNSIGNED"}`,
      ),
    ]);
    return terminal.confirm("Its skills, hooks and servers will run as you. Install?");
  };
}
