import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIRECT } from "../registry.mjs";

export function casesFor(folder, run) {
  const write = (path, document) => writeFileSync(join(folder, "fleet", path), JSON.stringify(document));

  /** One user with the guard installed. Gives the line with which Claude Code calls it. */
  async function hookCall(user) {
    const home = `SKILLOCI_HOME=$PWD/fleet/${user}/home`;
    await run(
      `${home} skilloci pull ${DIRECT}/fleet/guard:1.0.0 --key key.pub --harness claude --project fleet/${user}`,
    );
    const settings = join(folder, "fleet", user, ".claude");
    const file = readdirSync(settings).find((name) => name.startsWith("settings"));
    const { command } = JSON.parse(readFileSync(join(settings, file), "utf8")).hooks.PreToolUse[0].hooks[0];
    return { line: `export ${home}; cd fleet/${user}; exec < ../call.json; ${command}` };
  }

  return [
    {
      title: "A hook under a policy with 10,000 revoked digests",
      peer: "no policy",
      target: 1.05,
      runs: 201,
      async sides() {
        for (const path of ["guard", "with/home", "without"])
          mkdirSync(join(folder, "fleet", path), { recursive: true });
        const digests = Array.from({ length: 10_000 }, (_, index) => `sha256:${hash("sha256", String(index))}`);
        const signers = [{ key: join(folder, "key.pub") }];
        const from = `${DIRECT}/fleet/policy:current`;
        write("guard/skilloci.yaml", { name: "guard", hooks: [{ on: "before-tool", run: ["true"], required: true }] });
        write("call.json", { tool_name: "Bash" });
        write("policy.json", { rules: [{ prefix: DIRECT, signers }], revoked: { digests } });
        write("with/home/policy.json", { include: [{ from, signers, maxAge: "24h" }] });
        await run(`
          skilloci push ${DIRECT}/fleet/guard:1.0.0 fleet/guard --key key.key
          skilloci policy push ${from} fleet/policy.json --key key.key`);
        return [await hookCall("with"), await hookCall("without")];
      },
    },
  ];
}
