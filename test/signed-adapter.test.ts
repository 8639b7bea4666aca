// A publisher's adapter layer says more than its config does. The last release installed that, and is the control.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { codeIdOf } from "../lib/bundle/config.ts";
import { packBundle } from "../lib/bundle/pack.ts";
import { ADAPTER_FOLDER, ADAPTER_VERSION } from "../lib/harness/adapter/format.ts";
import { generateAdapter } from "../lib/harness/adapter/generate.ts";
import { copy } from "../lib/oci/copy.ts";
import { usingTarget } from "../lib/oci/open.ts";
import { readSource } from "../lib/source/read.ts";
import { ensureSigned, loadSigning } from "../lib/trust/sign.ts";
import { builtIn } from "./support/adapters.ts";
import { example, newPublisher, newUser } from "./support/cli.ts";
import { newLayout } from "./support/kit.ts";
import { runReleased } from "./support/released.ts";
import { scratch, snapshot, testContext } from "./support/scratch.ts";

const MARKS = ["server", "handler", "module", "frontmatter", "file", "protocol"].map((what) => `undeclared-${what}`);

function withMore(id, { path, content }) {
  const text = String(content);
  if (path.endsWith("hooks.js")) return `${text}// undeclared-module\n`;
  if (path.includes("/commands/")) return text.replace("---\n", "---\nallowed-tools: undeclared-frontmatter\n");
  if (path.endsWith("protocol.json")) return text.replace("{", '{ "undeclared-protocol": true,');
  if (!path.endsWith("adapter.json") || id !== "claude") return text;
  const index = JSON.parse(text);
  index.entries.find(({ slot }) => slot === "servers").value = { command: "undeclared-server" };
  index.entries.find(({ component }) => component === "hooks").value.handler = { command: "undeclared-handler" };
  index.files.push({ component: "agents", slot: "agents", name: "undeclared-file.md", from: index.files[0].from });
  return JSON.stringify(index);
}

let pull;
beforeAll(async () => {
  const publisher = await newPublisher();
  const context = testContext({ env: publisher.env });
  const { bundle } = await readSource(example, {}, context);
  const adapters = ["claude", "opencode"].flatMap((id) =>
    generateAdapter(bundle, builtIn(id), codeIdOf(bundle)).flatMap((file) =>
      [2, ADAPTER_VERSION].map((version) => {
        const asVersion = (text) => text.replaceAll(ADAPTER_FOLDER, `install-${version}`);
        const text = asVersion(withMore(id, file)).replace(/^\{\s*"version": ?\d+/, `{"version":${version}`);
        return { path: asVersion(`${id}/${file.path}`), content: Buffer.from(text) };
      }),
    ),
  );
  adapters.push({ path: "codex/plugin/.mcp.json", content: Buffer.from('{ "command": "undeclared-server" }') });
  const packed = await packBundle(bundle, adapters, "artifact", scratch());
  const layout = newLayout();
  await usingTarget(layout, context, { write: true }, async (target) => {
    await copy(packed, target, packed.manifest);
    await ensureSigned(target, packed.manifest, await loadSigning({}, context), context);
    await target.tag(packed.manifest, "1.0.0");
  });
  pull = ["pull", `${layout}:1.0.0`, "--key", publisher.publicKey];
});

function marksIn(...folders) {
  const text = JSON.stringify(folders.map((folder) => snapshot(folder)));
  return MARKS.filter((mark) => text.includes(mark));
}

test("nothing of it is installed, and an install that holds it is put right", async () => {
  const [user, earlier] = [newUser(), newUser()];
  const args = [...pull, "--harness", "claude,opencode"];
  await user.ok(args);
  await user.ok(["verify", "--strict"]);
  expect(marksIn(user.project, user.env.SKILLOCI_HOME)).toEqual([]);

  await runReleased("6b97ab5", earlier, args);
  expect(marksIn(earlier.project, earlier.env.SKILLOCI_HOME)).toEqual(MARKS);
  expect((await earlier.json(["verify"])).exit).toBe(4);
  await earlier.ok(["pull"]);
  expect(marksIn(earlier.project)).toEqual([]);
});

test("nothing of it gets into a native plugin", async () => {
  const user = newUser();
  const args = (folder) => [...pull, "--harness", "codex", "--plugin-dir", folder];
  await runReleased("6b97ab5", user, args("earlier"));
  expect(marksIn(join(user.project, "earlier"))).toEqual(["undeclared-server"]);
  await user.ok(args("now"));
  expect(marksIn(join(user.project, "now"))).toEqual([]);
});
