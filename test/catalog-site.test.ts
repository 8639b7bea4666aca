import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { describedSkill, publish, serveFolder } from "./support/catalog.ts";
import { newUser } from "./support/cli.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { newKey } from "./support/key-pair.ts";
import { findProgram, missing } from "./support/programs.ts";
import { scratch, skillText, snapshot } from "./support/scratch.ts";

const MARKUP = `<img src=x onerror="document.title='ran'"></li>"><script>document.title='ran'</script> &amp; $'`;
const README = `# Release kit

Read **this** first, then [the setup](#set-up), [the notes](docs/notes.md) and [the wiki](https://wiki.example.com/).

${MARKUP}

![a badge](https://badges.example.com/b.svg) [click](javascript:alert(1))

| Step | Minutes |
| :-- | --: |
| Tag | 1 |

## Set up

\`\`\`sh
${"a-very-long-line ".repeat(20)}
\`\`\`
`;
const release = {
  "skilloci.yaml": JSON.stringify({
    ...{ name: "release", description: "Ship software.", license: "MIT", router: "changelog" },
    hooks: [{ on: "before-tool", run: ["sh", "check.sh", "<b>"] }],
  }),
  "check.sh": "#!/bin/sh\n",
  "README.md": README,
  ...describedSkill("changelog", "Write release notes from commits."),
  ...describedSkill("rollback", `Undo a bad deployment. ${MARKUP}`),
};
const data = {
  "skilloci.yaml": JSON.stringify({ name: "data", description: MARKUP, sources: [{ from: "./base" }] }),
  "base/skilloci.yaml": "name: base\nversion: 3.0.0\nlicense: Apache-2.0\n",
  "base/skills/migrate/SKILL.md": skillText("migrate"),
  ...describedSkill("rollback", "Undo a migration."),
};

const team = newKey();
const registry = await startFakeRegistry();
const at = (name) => `${registry.host}/org/${name}`;
const user = newUser();
await publish(at("release:1.0.0"), release, team);
const newest = await publish(at("release:1.1.0"), release, team);
await publish(at("data:1.0.0"), data, team);
await user.ok(["catalog", "push", at("catalog"), at("release"), at("data"), "--key", team.key]);

const siteArgs = (out, ...flags) => ["catalog", "site", at("catalog"), "--out", out, "--key", team.pub, ...flags];
const folder = join(scratch(), "a site");
const { index, bundles } = await user.ok(siteArgs(folder));
const releasePage = bundles.find(({ name }) => name === "release").page;

describe("the site's folder", () => {
  it("is refused for a catalogue that the key did not sign", async () => {
    const out = join(scratch(), "site");
    expect((await user.json(["catalog", "site", at("catalog"), "--out", out, "--key", newKey().pub])).exit).toBe(3);
    expect(existsSync(out)).toBe(false);
  });

  it("loses only its own files when it is written again", async () => {
    const out = scratch({ CNAME: "skills.example.com" });
    const { stdout, stderr } = await user.run(siteArgs(out, "--well-known"));
    expect(stdout).toMatch(/3 skills in .well-known[\s\S]*check no signature/);
    expect(stderr).toContain(`leaves out rollback of ${at("release")}: ${at("data")} has a skill of that name`);
    await user.ok(siteArgs(out));
    expect(snapshot(out)).toEqual({ ...snapshot(folder), CNAME: "skills.example.com" });

    writeFileSync(join(out, "index.html"), "mine");
    expect((await user.json(siteArgs(out))).exit).toBe(5);
    expect(readFileSync(join(out, "index.html"), "utf8")).toBe("mine");
  });

  it("leaves out a revoked version", async () => {
    const policy = { rules: [{ prefix: at(""), signers: [{ key: team.pub }] }], revoked: { digests: [newest.digest] } };
    const out = scratch({ "policy.yaml": JSON.stringify(policy) });
    await user.ok(siteArgs(out, "--policy", join(out, "policy.yaml")));
    const page = readFileSync(join(out, releasePage), "utf8");
    expect(page).toContain(`skilloci pull ${at("release:1.0.0")}`);
    expect(page).not.toContain("1.1.0");
  });
});

describe.skipIf(missing("chromium"))("the site in Chromium", { timeout: 120_000 }, () => {
  let browser;
  beforeAll(async () => {
    // A name that is not loopback makes an insecure page, as on an intranet.
    const args = ["--host-resolver-rules=MAP intranet.test 127.0.0.1, MAP * ~NOTFOUND", "--no-proxy-server"];
    browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  }, 120_000);
  afterAll(() => browser?.close());

  /** `faults` collects errors, and requests for anything outside the site. */
  async function open(top, path, options = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on("request", (request) => request.url().startsWith(top) || faults.push(request.url()));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(top + path);
    return { page, faults };
  }
  const onDisk = new URL(".", pathToFileURL(index)).href;
  const served = async () => `http://intranet.test:${(await serveFolder(folder, "/a/b/")).port}/a/b/`;

  it.each([
    ["from file://", () => onDisk],
    ["under a path, over plain HTTP", served],
  ])("is searched, read and copied from by keyboard, %s", async (_, top) => {
    const { page, faults } = await open(await top(), "index.html");
    const shown = () => page.locator(".card h2 a").allTextContents();
    expect(await shown()).toEqual(["data", "release"]);
    await page.keyboard.type("/zebra");
    expect([await shown(), await page.getByRole("status").textContent()]).toEqual([
      [],
      "No bundle matches. Try other words.",
    ]);
    await page.getByRole("searchbox").fill("com");
    expect(await shown()).toEqual(["release"]);
    expect(await page.locator(".matches li").allTextContents()).toEqual([
      "skill changelog Write release notes from commits.",
    ]);

    await page.keyboard.press("Enter");
    await page.waitForURL(`**/${releasePage}`);
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Copied" }).waitFor();
    await page.goBack();
    expect(await shown()).toEqual(["release"]);
    await page.getByRole("searchbox").fill("");
    await page.keyboard.press("ControlOrMeta+V");
    expect(await page.getByRole("searchbox").inputValue()).toBe(
      `skilloci pull ${at("release:1.1.0")} --key ${team.pub}`,
    );
    expect(faults).toEqual([]);
  });

  it("shows what a bundle is, does and costs", async () => {
    const { page } = await open(onDisk, releasePage);
    const { tokens } = await user.json(["lint", scratch(release)]);
    const facts = await page.locator("#facts").innerText();
    for (const fact of [newest.signature.signer, "MIT", "1.0.0", newest.digest, `About ${tokens.total} tokens`]) {
      expect(facts).toContain(fact);
    }
    expect(await page.locator("#parts dt").allTextContents()).toEqual(["changelog", "rollback", "check"]);
    expect(await page.locator("#runs").innerText()).toContain("sh check.sh <b>");
    const cellsOf = (harness) => page.locator("#harnesses tr", { hasText: harness }).locator("td").allTextContents();
    expect(await cellsOf("Claude Code")).toEqual(["Yes", "Yes", "Yes"]);
    expect((await cellsOf("Zoo")).at(-1)).toBe("No");
    expect(await page.locator("#readme strong").textContent()).toBe("this");
    const links = await page.locator("#readme a[href]").evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    expect(links).toEqual(["#readme-set-up", "https://wiki.example.com/"]);
    expect(await page.locator(links[0]).textContent()).toBe("Set up");
  });

  it("names the sources of a composed bundle, with their licences", async () => {
    const { page } = await open(onDisk, bundles.find(({ name }) => name === "data").page);
    expect(await page.locator("#facts").innerText()).toMatch(/Built from\s+base 3.0.0 Apache-2.0/);
    expect(await page.locator("#parts").innerText()).toContain("Use when a task needs migrate.");
  });

  // Without the page's security policy, which would hide a failure to escape.
  it.each([
    ["index.html?q=deployment+amp", [".summary", ".matches"]],
    [releasePage, ["#parts", "#readme"]],
  ])("keeps markup as text in %s", async (path, places) => {
    const { page, faults } = await open(onDisk, path, { bypassCSP: true });
    for (const place of places) {
      // Markdown itself turns an entity into its character.
      const text = place === "#readme" ? MARKUP.replace("&amp;", "&") : MARKUP;
      expect((await page.locator(place).allTextContents()).join()).toContain(text);
    }
    expect(await page.locator("body :is(img, script)").count()).toBe(0);
    expect([await page.title(), faults]).toEqual([expect.stringContaining("Skill catalogue"), []]);
  });

  it.each(["index.html", releasePage])("fits a phone, in light and dark: %s", async (path) => {
    const { page } = await open(onDisk, path, { viewport: { width: 360, height: 740 } });
    const redOfPage = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await redOfPage()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await redOfPage()).toBeLessThan(50);
  });
});
