// A company with a publisher, a published policy and staff, under one prefix of a registry.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { pull } from "../../lib/operations/pull.ts";
import { newPublisher, newUser } from "./cli.ts";
import { adopt, policyFile } from "./fleet.ts";
import { newKey } from "./key-pair.ts";
import { publish } from "./kit.ts";
import { scratch, snapshot } from "./scratch.ts";

export function lockText(folder) {
  return readFileSync(join(folder, "skilloci.lock.json"), "utf8");
}

export async function newCompany(prefix) {
  const [publisher, security] = [await newPublisher(), newKey()];
  const from = `${prefix}/policy:current`;
  const announce = (revoked, signers = [{ key: publisher.publicKey }]) =>
    publisher.ok([
      "policy",
      "push",
      from,
      policyFile({ rules: [{ prefix, signers }], revoked }),
      "--key",
      security.key,
    ]);
  await announce();
  const hire = (user = newUser()) => {
    adopt(user, { include: [{ from, signers: [{ key: security.pub }], maxAge: "24h" }] });
    return user;
  };
  const release = (bundle, version, files) => publish(publisher, `${prefix}/${bundle}`, version, files);
  return { prefix, publisher, announce, hire, release };
}

/** Installs `runningFiles("kit")` in five projects, and edits it in the first. Gives a check of its recall. */
export async function inFiveProjects(user, reference) {
  const projects = [user.project, scratch(), scratch(), scratch(), scratch()];
  for (const project of projects)
    await pull({ env: user.env, reference, signersFromPolicy: true, harnesses: ["claude"], project });
  appendFileSync(join(user.project, ".claude/skills/kit-review/SKILL.md"), "My note.\n");
  const locks = projects.map(lockText);
  const traces = (folder) => {
    const files = Object.entries(snapshot(folder)).filter(([path]) => !/^(\.?skilloci|cache|\.git)/.test(path));
    return [...new Set(JSON.stringify(files).match(/kit-review|kit-docs|run (hook|router)/g))].sort();
  };
  expect(traces(user.project)).toEqual(["kit-docs", "kit-review", "run hook", "run router"]);

  return async function expectRecalled() {
    const backups = (await user.ok(["enforce"])).projects.flatMap((project) => project.backups);
    expect(projects.map(lockText)).toEqual(locks);
    expect([...projects, user.home].flatMap(traces)).toEqual([]);
    expect(JSON.stringify(backups.map(({ backup }) => snapshot(join(backup, ".."))))).toContain("My note.");
  };
}
