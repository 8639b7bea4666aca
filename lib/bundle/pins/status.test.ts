import { describe, expect, it } from "vitest";
import { withRegistry } from "../../pins/image.ts";
import { NO_PINS } from "../pins.ts";
import { requestDigest } from "./match.ts";
import { requestOf } from "./request.ts";
import { describeServers, portableServer, requirePinned } from "./status.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const COMMIT = "b".repeat(40);

function stdio(line) {
  const [command, ...args] = line.split(" ");
  return { type: "stdio", command, args, env: {} };
}

function bundleOf(server, code) {
  const pin = code && { name: "s", code: { ...code, declaration: requestDigest(server, requestOf(server)) } };
  return { components: { mcpServers: { s: server } }, pins: pin ? { ...NO_PINS, servers: [pin] } : NO_PINS };
}

describe("reading a command line", () => {
  it.each([
    ["npx -y @a/b@latest --port 1", "npm", ["@a/b@latest"], undefined, ["--port", "1"]],
    ["npx --yes --package=a -p b tool x", "npm", ["a", "b"], "tool", ["x"]],
    ["cmd /c npx.cmd -y a", "npm", ["a"], undefined, []],
    ["/usr/local/bin/npm exec -- a x", "npm", ["a"], undefined, ["x"]],
    ["pnpm dlx a -y", "npm", ["a"], undefined, ["-y"]],
    ["uvx -q --python 3.12 --with c a==1 serve", "python", ["a==1", "c"], undefined, ["serve"]],
    ["uv tool run --from git+https://h/r tool", "python", ["git+https://h/r"], "tool", []],
    ["docker run -i --rm -e A -eB=1 --name=x -v a:b org/image:1 -x", "image", ["org/image:1"], undefined, ["-x"]],
    ["podman container run -ite A --init image", "image", ["image"], undefined, []],
  ])("%s", (line, kind, specs, program, args) => {
    const request = requestOf(stdio(line));
    expect({ ...request, specs: request.specs.map(({ text }) => text) }).toMatchObject({ kind, specs, program, args });
  });

  it.each([
    ["node:22", "docker.io/node:22"],
    ["mcp/fetch", "docker.io/mcp/fetch"],
    ["localhost/x", "localhost/x"],
    ["ghcr.io/org/x:1", "ghcr.io/org/x:1"],
  ])("finds the registry of %s", (image, full) => expect(withRegistry(image)).toBe(full));
});

describe("a server without pins", () => {
  it.each([
    [stdio("npx -y a"), "npm", "not pinned", true],
    [stdio("npx -y a@1.0.0"), "npm", "not pinned", true],
    [stdio("npx github:org/a"), "git", "not pinned", true],
    [stdio("npx --registry https://h a"), "npm", "the option --registry", true],
    [stdio("uvx a==${VERSION}"), "python", "a variable chooses", true],
    [stdio("docker run image"), "image", "not pinned", true],
    [stdio(`docker run image@${DIGEST}`), "image", "pinned by digest", false],
    [stdio("node ${PLUGIN_ROOT}/a.js"), "bundled", "its files are signed", false],
    [stdio("uvx --from ${PLUGIN_ROOT} a"), "bundled", "its files are signed", false],
    [stdio("gopls mcp"), "path", "cannot be pinned by hash", false],
    [{ type: "http", url: "https://h/mcp", headers: {} }, "remote", "cannot be pinned by hash", false],
  ])("%j is %s", (server, kind, label, refused) => {
    expect(describeServers(bundleOf(server))).toMatchObject([{ kind, label: expect.stringContaining(label) }]);
    const check = expect(() => requirePinned(bundleOf(server)));
    (refused ? check : check.not).toThrow();
  });
});

describe("a pinned server", () => {
  const npm = { kind: "npm", roots: ["a"], packages: { "node_modules/a": { version: "1.2.3" } } };
  const python = (entry) => ({ kind: "python", roots: ["a"], python: "3.12", packages: [{ name: "a", ...entry }] });

  it.each([
    ["npx -y a@latest x", npm, "-y a@1.2.3 x"],
    ["npx --package=a tool", npm, "--package=a@1.2.3 tool"],
    ["uvx a[cli]@latest", python({ version: "1.2" }), "a[cli]==1.2"],
    [
      "uvx --from git+https://h/r t",
      python({ url: `git+https://h/r@${COMMIT}` }),
      `--from a@git+https://h/r@${COMMIT} t`,
    ],
    ["docker run -i image:1 x", { kind: "image", digest: DIGEST }, `run -i image:1@${DIGEST} x`],
  ])("%s is exact in a native plugin", (line, code, args) => {
    expect(portableServer("s", bundleOf(stdio(line), code)).args.join(" ")).toBe(args);
  });

  it.each([stdio("npx -y b"), { ...stdio("npx -y a"), installScripts: true }])("loses its pin as %j", (changed) => {
    const bundle = { ...bundleOf(stdio("npx -y a"), npm), components: { mcpServers: { s: changed } } };
    expect(describeServers(bundle)).toMatchObject([{ pinned: false, packages: [] }]);
    expect(() => requirePinned(bundle)).toThrow(expect.objectContaining({ code: "unpinned" }));
  });
});
