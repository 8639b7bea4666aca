import { createContext } from "../lib/context.ts";
import { isStartedByAgent } from "../lib/harness/detect.ts";
import type { PullOptions } from "../lib/operations/pull.ts";
import type { Invocation } from "./command.ts";
import { registryOptions, scopeOptions, writeOptions } from "./options.ts";
import { askSetting } from "./setting-question.ts";

/** What `pull`, `update` and `link` share, with the questions that need a terminal. */
export async function installOptions({ flags, common, terminal }: Invocation): Promise<Omit<PullOptions, "plugin">> {
  const options = {
    ...common,
    ...scopeOptions(flags),
    ...writeOptions(flags),
    ...registryOptions(flags),
    harnesses: flags.harness,
    policy: flags.policy,
    allowUnpinned: flags["allow-unpinned"],
  };
  // An agent may have a terminal too, and could type the answer.
  if (!terminal.interactive || flags.yes || (await isStartedByAgent(createContext(common))))
    return { ...options, approve: flags.yes };
  return {
    ...options,
    askSetting: flags.auto ? undefined : (question) => askSetting(terminal, question),
    confirmHarness: ({ title }) =>
      terminal.confirm(`${title} is here, but was never tested with skilloci. Install for it too?`),
    approve: async (_, questions) => (await import("./gate-question.ts")).askGate(terminal, questions),
    async choosePlugin(plugins, canTakeAll) {
      const choices = plugins.map(({ name, description }) => ({
        value: name,
        label: name,
        hint: description?.slice(0, 60),
      }));
      const whole = canTakeAll ? [{ value: "", label: "The whole repository" }] : [];
      return (await terminal.select("Which plugin?", [...whole, ...choices])) || undefined;
    },
    async confirmUnsigned(source) {
      terminal.tell((await import("./diff-report.ts")).unsignedReport(source));
      return terminal.confirm(`Nobody signed this. Install ${source.name}?`);
    },
  };
}
