import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { newPublisher } from "../../support/cli.ts";
import { execute } from "../../support/programs.ts";
import { scratch } from "../../support/scratch.ts";
import { mergeConfig } from "./config.ts";

export async function pullPlugin(source, harness) {
  const publisher = await newPublisher();
  const [reference, folder] = [`oci:${scratch()}:1.2.3`, join(scratch(), "it's a plugin")];
  await publisher.ok(["push", reference, source]);
  const flags = ["--key", publisher.publicKey, "--harness", harness.id, "--plugin-dir", folder];
  return { folder, commands: (await harness.skilloci.ok(["pull", reference, ...flags])).install };
}

export async function installPlugin(harness, { folder, commands }) {
  const { id, home, project, env } = harness;
  // Gemini CLI asks about both folders, and a pipe can answer only one question.
  if (id === "gemini")
    mergeConfig(home, ".gemini/trustedFolders.json", { [folder]: "TRUST_FOLDER", [project]: "TRUST_FOLDER" });
  if (id === "kimi") return installInKimi(home, folder);
  for (const command of commands) {
    expect(await execute("sh", ["-c", command], { cwd: project, env, input: "y\n" }), command).toMatchObject({
      code: 0,
    });
  }
  await harness.approve();
}

/** What `/plugins install` leaves behind. Kimi Code has no shell command for it. */
function installInKimi(home, folder) {
  const root = join(home, ".kimi-code/plugins/managed/kit");
  cpSync(folder, root, { recursive: true });
  const plugin = { id: "kit", root, source: "local-path", enabled: true, installedAt: "2026-01-01T00:00:00Z" };
  mergeConfig(home, ".kimi-code/plugins/installed.json", { version: 1, plugins: [plugin] });
}
