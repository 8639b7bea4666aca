import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { copy } from "../lib/operations/copy.ts";
import { deprecate } from "../lib/operations/deprecate.ts";
import { pull } from "../lib/operations/pull.ts";
import { pushCatalog } from "../lib/operations/push-catalog.ts";
import { sign } from "../lib/operations/sign.ts";
import { update } from "../lib/operations/update.ts";
import { writeCatalogSite } from "../lib/operations/write-catalog-site.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { serveInFront } from "./support/http.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch, snapshot } from "./support/scratch.ts";

describe.skipIf(missing("docker-registry"))("deprecate", () => {
  let [relay, publisher, repository, early, deprecated] = [];
  const install = (reference, { env, project } = newUser()) =>
    pull({ env, cwd: project, reference, key: reference && publisher.publicKey, harnesses: ["claude"] });
  const versionOf = async (reference) => (await install(reference)).bundles[0].version;

  beforeAll(async () => {
    relay = await serveInFront((await startRegistry()).port, () => {});
    [publisher, repository, early] = [await newPublisher(), `${relay.host}/org/kit`, newUser()];
    for (const version of ["1.0.0", "1.1.0"])
      await publish(publisher, repository, version, skillFiles("kit", ["review"], version));
    await install(`${repository}:^1`, early);
    deprecated = { message: "Approves unread", use: `${repository}:1.0.0` };
  });

  it("counts only from the bundle's own, trusted signers", async () => {
    const [{ env }, reference] = [await newPublisher(), `${repository}:1.1.0`];
    await expect(deprecate({ env, reference, message: "Use mine" })).rejects.toMatchObject({ exitCode: 3 });
    await sign({ env, reference });
    await deprecate({ env, reference, message: "Use mine" });
    relay.requests.length = 0;
    const [bundle] = (await install(`${repository}:^1`)).bundles;
    expect([bundle.version, bundle.deprecated]).toEqual(["1.1.0", undefined]);
    const lines = relay.requests.map(({ line }) => line).filter((line) => /referrers|manifests\/1\./.test(line));
    expect(lines).toEqual([...new Set(lines)]);
  });

  it.each([[":1.1.0"], [":^1", "--message", "Old"], [":1.1.0", "--undo", "--message", "Old"]])(
    "refuses %s %s",
    async (tag, ...flags) => {
      expect((await publisher.json(["deprecate", repository + tag, ...flags])).exit).toBe(2);
    },
  );

  it("is passed over by a range, also in a copy, and still installs by name or from a lockfile", async () => {
    await publisher.ok(["deprecate", `${repository}:1.1.0`, "--message", deprecated.message, "--use", deprecated.use]);
    const layout = newLayout();
    for (const tag of ["1.0.0", "1.1.0"])
      await copy({ env: publisher.env, source: `${repository}:${tag}`, destination: layout });
    for (const place of [repository, layout]) expect(await versionOf(`${place}:^1`)).toBe("1.0.0");
    for (const wanted of ["1.1.0", "^1.1"])
      expect((await install(`${repository}:${wanted}`)).bundles).toMatchObject([{ version: "1.1.0", deprecated }]);

    const colleague = newUser();
    copyFileSync(join(early.project, "skilloci.lock.json"), join(colleague.project, "skilloci.lock.json"));
    const shown = { code: 0, stderr: expect.stringContaining("kit 1.1.0 is deprecated: Approves unread") };
    expect(await colleague.run(["pull", "--harness", "claude"])).toMatchObject(shown);
    relay.requests.length = 0;
    expect(await colleague.run(["pull"])).toMatchObject(shown);
    expect(relay.requests).toEqual([]);
  });

  it("shows in outdated, then in status, and update moves off it", async () => {
    for (const command of ["outdated", "status"])
      expect((await early.run([command])).stdout).toContain(`is deprecated: Approves unread (use ${deprecated.use})`);
    expect((await update({ env: early.env, cwd: early.project, yes: true })).bundles).toMatchObject([
      { version: "1.0.0" },
    ]);
    expect((await early.ok(["outdated"])).bundles).toEqual([]);
  });

  it("shows in the catalogue, which offers another version first", async () => {
    const [reference, out] = [`${relay.host}/org/catalog`, join(scratch(), "site")];
    await pushCatalog({ env: publisher.env, reference, repositories: [repository] });
    await writeCatalogSite({ env: publisher.env, reference, out, key: publisher.publicKey });
    const page = Object.keys(snapshot(out)).find((path) => /\/.*kit.*\.html$/.test(path));
    expect(readFileSync(join(out, page), "utf8")).toMatch(
      /kit:1\.0\.0.*>1\.1\.0<\/a> .*is deprecated: Approves unread/s,
    );
  });

  it("is withdrawn by --undo", async () => {
    await publisher.ok(["deprecate", `${repository}:1.1.0`, "--undo"]);
    expect(await versionOf(`${repository}:^1`)).toBe("1.1.0");
    expect((await early.ok(["outdated"])).bundles).toMatchObject([{ available: "1.1.0" }]);
  });
});
