import type { PullOptions } from "../lib/operations/pull.ts";
import type { Invocation } from "./command.ts";
import { registryOptions, scopeOptions, writeOptions } from "./options.ts";

/** What `pull`, `update` and `link` share, with the questions that need a terminal. */
export function installOptions({ flags, common, terminal }: Invocation): PullOptions {
  const options = {
    ...common,
    ...scopeOptions(flags),
    ...writeOptions(flags),
    ...registryOptions(flags),
    harnesses: flags.harness,
    policy: flags.policy,
    plugin: flags.plugin,
    allowUnpinned: flags["allow-unpinned"],
  };
  if (!terminal.interactive || flags.yes) return { ...options, approve: flags.yes };
  return {
    ...options,
    confirmHarness: ({ title }) =>
      terminal.confirm(`${title} is here, but was never tested with skilloci. Install for it too?`),
    async approve(reviews) {
      const { diffReport } = await import("./diff-report.ts");
      const { remarksOf } = await import("../lib/resolve/review.ts");
      const remarks = reviews.flatMap(remarksOf);
      terminal.tell([...reviews.flatMap(({ diff }) => [...diffReport(diff), ""]), ...remarks]);
      return terminal.confirm(remarks.length > 0 ? "Accept these changes?" : "Accept these new capabilities?");
    },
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
