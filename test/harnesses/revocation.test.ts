// A recalled version, as the real harness sees it in its next session.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { newPublisher } from "../support/cli.ts";
import { startRegistry } from "../support/docker-registry.ts";
import { adopt, age, policyFile } from "../support/fleet.ts";
import { publish, skillFiles } from "../support/kit.ts";
import { scratch } from "../support/scratch.ts";
import { among, startHarness } from "./support/index.ts";

describe.each(among("claude"))("%s", (name) => {
  it.each(["enforce", "follow --global"])(
    "has neither the skill nor a hook of a revoked bundle after %s",
    async (way) => {
      const [{ host }, publisher, harness] = await Promise.all([startRegistry(), newPublisher(), startHarness(name)]);
      const { skilloci } = harness;
      const log = join(scratch({ "calls.log": "" }), "calls.log");
      const hooks = ["session-start", "before-tool"].map((on) => ({ on, run: ["sh", "hooks/log.sh", on] }));
      const bad = await publish(publisher, `${host}/org/kit`, "1.0.0", {
        ...skillFiles("kit", ["recalled-skill"]),
        "skilloci.yaml": stringify({ name: "kit", hooks }),
        "hooks/log.sh": `echo "$1" >> '${log}'\n`,
      });
      const good = await publish(publisher, `${host}/org/notes`, "1.0.0", skillFiles("notes", ["lasting-skill"]));
      const [from, signers] = [`${host}/org/policy:current`, [{ key: publisher.publicKey }]];
      const announce = (revoked) =>
        publisher.ok(["policy", "push", from, policyFile({ rules: [{ prefix: host, signers }], revoked })]);
      await announce();
      adopt(skilloci, { include: [{ from, signers }] });
      for (const { reference } of [bad, good]) await skilloci.ok(["pull", reference, "--harness", harness.id]);
      if (way !== "enforce") await skilloci.ok(["follow", "--global", "--harness", harness.id]);
      await harness.approve();
      const session = async () => (await harness.callShell("printf sum-%s 42")).map(({ text }) => text).join();
      expect(await session()).toContain("recalled-skill");
      const calls = readFileSync(log, "utf8");
      expect(calls).toBe("session-start\nbefore-tool\n");

      await announce({ digests: [bad.digest] });
      if (way === "enforce") await skilloci.ok(["enforce"]);
      else age(skilloci, 16);
      const seen = await session();
      expect(seen).toContain("lasting-skill");
      expect(seen).toContain("sum-42");
      expect(seen).not.toContain("recalled-skill");
      expect(readFileSync(log, "utf8")).toBe(calls);
    },
  );
});
