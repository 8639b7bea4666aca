import { join } from "node:path";
import { expect, it } from "vitest";
import { testContext, writeTree } from "../../../test/support/scratch.ts";
import { installFolder, treeOf } from "../../bundle/pins/match.ts";
import { requestOf } from "../../bundle/pins/request.ts";
import { serverCommand } from "./command.ts";

const NPM = { kind: "npm", roots: ["@a/b"], packages: { "node_modules/@a/b": { bin: { b: "1.js", other: "2.js" } } } };
const PYTHON = { kind: "python", roots: ["b"], packages: [] };

function commandOf([command, ...args], code, context) {
  const server = { type: "stdio", command, args, env: {} };
  return serverCommand({ name: "s", request: requestOf(server), code }, server, { root: "/r", data: "/d" }, context);
}

it.each([
  [["npx", "@a/b", "x"], NPM, "node_modules/.bin", "b.cmd"],
  [["uvx", "b[cli]>=1", "x"], PYTHON, "Scripts", "b.exe"],
])("starts %j from its Windows launcher", (line, code, folder, program) => {
  const context = { ...testContext(), platform: "win32", env: { Path: "C:\\bin" } };
  const bin = join(treeOf(installFolder(code, context)), folder);
  writeTree(bin, { [program]: "" });
  const expected = { command: join(bin, program), args: ["x"], env: { Path: `${bin};C:\\bin` } };
  expect(commandOf(line, code, context)).toMatchObject(expected);
});

it("never falls back to the runner when pinned code is absent", () => {
  const context = testContext();
  expect(() => commandOf(["npx", "@a/b"], NPM, context)).toThrow("is not installed");
  writeTree(treeOf(installFolder(NPM, context)), { "package.json": "{}" });
  expect(() => commandOf(["npx", "@a/b"], NPM, context)).toThrow('have no program "b"');
});
