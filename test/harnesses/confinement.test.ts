// A hook and a server that the real harness starts, for a user without root. The control is the same part, unconfined.
import { describe, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { attemptingSource, DUMMY, EXPECTED, furnish, handOver, NOBODY } from "../support/confinement.ts";
import { serve } from "../support/http.ts";
import { scratch } from "../support/scratch.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, startHarness } from "./support/index.ts";

const ROWS = among("claude", "codex").flatMap((name) => ["undeclared", "declared"].map((kind) => ({ name, kind })));

describe.concurrent("confinement", () => {
  it.for(ROWS)("holds a part that is $kind in $name", { timeout: 600_000 }, async ({ name, kind }, { expect }) => {
    const listen = async () => (await serve(() => ({}))).server.address().port;
    const ports = { declared: await listen(), undeclared: await listen() };
    const [publisher, place] = [await newPublisher(), `oci:${scratch()}:1.0.0`];
    const source = attemptingSource(kind === "declared" ? ports.declared : undefined);
    await publisher.ok(["push", place, scratch(source), "--allow-unpinned"]);
    const harness = await startHarness(name, { env: { DEPLOY_TOKEN: DUMMY, PLAIN_SETTING: "1" } });
    const { home, project, env, model, skilloci } = harness;
    await skilloci.ok(["pull", place, "--key", publisher.publicKey, "--harness", name, "--yes"]);
    const { reports, isReported } = furnish(harness, ports);
    await harness.approve();
    model.holdUntil = isReported;
    const session = async () => {
      handOver(home, project, env.TMPDIR, env.PATH.split(":")[0], harness.nodeFolder);
      const output = await harness.cli(DRIVERS[name].ask("Say hello."), NOBODY);
      expect(isReported(), JSON.stringify(output)).toBe(true);
      return reports();
    };
    // Codex itself gives a server only a few variables. Its parent still holds them all.
    const withheld = name === "codex" ? { "see a token": false, "see a plain variable": false } : {};
    expect(await session()).toEqual({ hook: EXPECTED[kind], server: { ...EXPECTED[kind], ...withheld } });

    for (const part of ["hook:probe", "server:probe"]) await skilloci.ok(["allow", part, "--unconfined"]);
    expect(await session()).toEqual({ hook: EXPECTED.unconfined, server: { ...EXPECTED.unconfined, ...withheld } });
  });
});
