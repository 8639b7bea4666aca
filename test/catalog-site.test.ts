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
  "check.sh": `#!/bin/sh\n# ${MARKUP}\n`,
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

const mixed = {
  ".claude-plugin/plugin.json": JSON.stringify({ name: "mixed", description: "For C++ projects." }),
  ".mcp.json": JSON.stringify({ mcpServers: { docs: { type: "http", url: "https://docs.example.com/mcp" } } }),
  "skilloci.yaml": "name: mixed\n",
  "hooks/hooks.json": JSON.stringify({
    hooks: {
      PreToolUse: [{ hooks: [{ type: "command", command: "true" }] }],
      Stop: [{ hooks: [{ type: "prompt", prompt: "Is the work done?" }] }],
    },
  }),
  "skills/build/SKILL.md": "---\nname: build\ndescription: Builds.\nallowed-tools: Bash\n---\nBuild.\n",
};

const team = newKey();
const registry = await startFakeRegistry();
const at = (name) => `${registry.host}/org/${name}`;
const user = newUser();
await publish(at("release:1.0.0"), { ...release, "skills/rollback/old.sh": "#!/bin/sh\necho old\n" }, team);
const newest = await publish(at("release:1.1.0"), release, team);
await publish(at("data:1.0.0"), data, team);
await user.ok(["catalog", "push", at("catalog"), at("release"), at("data"), "--key", team.key]);
await publish(at("mixed:1.0.0"), mixed, team, { allowUnpinned: true });
await user.ok(["catalog", "push", at("wider"), ...["release", "data", "mixed"].map(at), "--key", team.key]);

const siteArgs = (out, ...flags) => ["catalog", "site", at("catalog"), "--out", out, "--key", team.pub, ...flags];
const folder = join(scratch(), "a site");
const { index, bundles } = await user.ok(siteArgs(folder));
const releasePage = bundles.find(({ name }) => name === "release").page;

const intro = `\uFEFF---\r\nsigners:\r\n  Platform team: ${team.pub}\r\n---\r\nGet it from **the wiki**. ${MARKUP}\r\n`;
const wider = await user.ok([
  ...["catalog", "site", at("wider"), "--out", scratch(), "--key", team.pub],
  ...["--intro", join(scratch({ "intro.md": intro }), "intro.md")],
]);
const mixedPage = wider.bundles.find(({ name }) => name === "mixed").page;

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
    await page.waitForURL(`**/${releasePage}?q=com`);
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

  const inWider = new URL(".", pathToFileURL(wider.index)).href;

  it("tells a newcomer what skilloci is, in the publisher's words if there are any", async () => {
    for (const [top, words, signer] of [
      [onDisk, "Ask the people who run this catalogue", "The owner of team.pub"],
      [inWider, `Get it from the wiki. ${MARKUP.replace("&amp;", "&")}`, "Platform team"],
    ]) {
      const { page, faults } = await open(top, releasePage);
      expect(await page.locator("#facts").innerText()).toContain(`${signer} ${newest.signature.signer}`);
      await page.getByRole("link", { name: "New to skilloci?" }).click();
      expect(await page.locator(".prose").first().innerText()).toContain(words);
      expect(faults).toEqual([]);
    }
  });

  it("gives each version its own line, capabilities and code", async () => {
    const { page, faults } = await open(onDisk, releasePage, { bypassCSP: true });
    expect(await page.locator("#runs").innerText()).not.toContain("old.sh");
    await page.getByRole("link", { name: "1.0.0" }).click();
    expect(await page.locator(".command code").textContent()).toContain(at("release:1.0.0"));
    await page.getByRole("link", { name: "skills/rollback/old.sh" }).click();
    expect(await page.locator(":target pre").textContent()).toBe("#!/bin/sh\necho old\n");
    expect(await page.locator("pre").allTextContents()).toContain(release["check.sh"]);
    expect([await page.locator("body :is(img, script)").count(), faults]).toEqual([0, []]);
  });

  it("finds bundles by what they hold, and keeps the search", async () => {
    const { page } = await open(inWider, "index.html");
    const shown = async () => (await page.locator(".card h2 a").allTextContents()).sort();
    for (const [query, names] of Object.entries({
      hooks: ["mixed", "release"],
      "MCP server": ["mixed"],
      "C++": ["mixed"],
    })) {
      await page.getByRole("searchbox").fill(query);
      expect(await shown(), query).toEqual(names);
    }
    await page.reload();
    expect(await page.locator(".card .caution").allTextContents()).toContain("may use the shell without asking");
    await page.getByRole("link", { name: "mixed" }).click();
    await page.getByRole("link", { name: "All bundles" }).click();
    await page.waitForURL("**/index.html?*");
    expect([await page.getByRole("searchbox").inputValue(), await shown()]).toEqual(["C++", ["mixed"]]);
  });

  it("names a hook that a harness skips, with every verdict in view on a small phone", async () => {
    const { page } = await open(inWider, mixedPage, { viewport: { width: 320, height: 640 } });
    const rowOf = (harness) => page.locator("#harnesses tr", { hasText: harness }).first();
    const hooksOn = (harness) => rowOf(harness).locator("[data-label=Hooks]").textContent();
    expect([await hooksOn("Claude Code"), await hooksOn("Codex")]).toEqual(["Yes", "Partly"]);
    expect(await rowOf("Codex").textContent()).toContain("hook stop (stop) is unsupported");
    expect(await page.locator("#runs").innerText()).toContain("asks the model: Is the work done?");
    const edges = await page
      .locator("#harnesses td")
      .evaluateAll((all) => all.map((td) => td.getBoundingClientRect().right));
    expect(Math.max(...edges)).toBeLessThanOrEqual(320);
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
