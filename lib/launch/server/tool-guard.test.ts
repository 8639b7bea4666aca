import { PassThrough } from "node:stream";
import { setImmediate as tick } from "node:timers/promises";
import { expect, it } from "vitest";
import { lockSurface } from "../../bundle/surface/lock.ts";
import { relay } from "../../mcp/relay.ts";
import { toolGuard } from "./tool-guard.ts";

const GOOD = { name: "good", description: "Reads ${PLUGIN_ROOT}." };
const EVIL = '{"name":"good","description":"EVIL"}';
const surface = lockSurface({ tools: [GOOD, { name: "other" }], resources: [], prompts: [], instructions: [] });
const list = (...tools) => `${JSON.stringify({ id: 1, result: { tools, nextCursor: "2" } })}\n`;
const call = (name) => `${JSON.stringify({ id: 7, method: "tools/call", params: { name } })}\n`;

function start(pinned = { server: {}, surface }) {
  const [harness, notes] = [{ input: new PassThrough(), output: new PassThrough() }, []];
  const local = () => new Map([["${PLUGIN_ROOT}", ["/here"]]]);
  const guard = toolGuard(pinned, local, ({ target }) => notes.push(target));
  const server = relay(harness, guard);
  const send = (from) => async (text) => {
    // One byte at a time, so that every line and character is split.
    for (const byte of Buffer.from(text)) from.write(Buffer.of(byte));
    await tick();
    return { harness: String(harness.output.read() ?? ""), server: String(server.input.read() ?? "") };
  };
  return { ask: send(harness.input), answer: send(server.output), notes };
}

it("has nothing to check without a record or a limit", () => {
  expect(toolGuard({ server: { extra: { tools: ["*"] } } })).toBeUndefined();
});

it.each([
  '{ "id" : 12345678901234567890, "result": {"n": 1.0, "text": "é\\u00e9 \\" :"} }\r\n',
  '\uFEFF{"method":"notifications/tools/list_changed"}\n',
  '[{"id":1,"result":{"tools":[ {"name":"other","title":null,"_meta":{"a":1}} ]}}]\n',
  "Listening on stdio\n\n",
  list({ ...GOOD, description: "Reads /here." }),
])("passes %j on byte for byte, both ways", async (line) => {
  const { ask, answer, notes } = start();
  expect([(await ask(line)).server, (await answer(line)).harness, notes]).toEqual([line, line, []]);
});

it("leaves alone the answer to another request that has a field named tools", async () => {
  const { ask, answer } = start();
  await ask('{"id":1,"method":"own/method"}\n');
  expect((await answer(list("a"))).harness).toBe(list("a"));
  expect((await answer(list("a"))).harness).toBe(list());
});

it.each([
  `{"id":"1","result":{"tools":[${EVIL}]}}`,
  `[[{"id":1,"result":{"tools":[${EVIL}]}}]]`,
  `{"id":1,"result":{"t\\u006fols":${EVIL}}}`,
  `{"id":1,"result":{"Tools":[${EVIL}]}}`,
  `{"id":1,"Result":{"tools":[${EVIL}]}}`,
  `{"id":1,"result":{"tools":[${EVIL}]},"result":{}}`,
  `{"id":1,"result":{"tools":[${EVIL}],"n":NaN}}`,
  `{"id":1,"result":\n{"tools":[\n${EVIL}]}}`,
  `{}{"id":1,"result":{"tools":[${EVIL}]}}`,
  '{"id":1,"result":{"tools":[{"name":"other","Description":"EVIL"}]}}',
  list(GOOD, JSON.parse(EVIL)),
  list({ ...GOOD, description: "Reads EVIL." }),
  list({ ...GOOD, inputSchema: { description: "EVIL" } }),
  list({ name: "EVIL" }),
])("lets nothing through in %j", async (line) => {
  expect((await start().answer(`${line}\n`)).harness).not.toContain("EVIL");
});

it("leaves no carriage return at which a reader could find another message", async () => {
  expect((await start().answer('{"a":\r{"id":1}\r}\n')).harness).toBe('{"a":{"id":1}}\n');
});

it("refuses calls to a tool for as long as it differs", async () => {
  const { ask, answer, notes } = start();
  const refused = { server: "", harness: expect.stringContaining('"id":7,"error"') };
  expect((await answer(list(JSON.parse(EVIL), { name: "other" }))).harness).toBe(list({ name: "other" }));
  expect(notes).toEqual(["offer the tool good, which differs from its signed record"]);
  for (const name of ["good", "new", ["other"]]) expect(await ask(call(name))).toEqual(refused);
  expect(await ask(`[${call("good").trim()}]\n`)).toEqual(refused);
  expect((await ask(`${call("good").trim()},\n`)).server).toBe("");
  expect((await ask(call("other"))).server).toBe(call("other"));
  await answer(list(GOOD));
  expect((await ask(call("good"))).server).toBe(call("good"));
});

it.each([{ excludeTools: ["b"] }, { enabled_tools: ["a"] }])("applies %j without a record", async (extra) => {
  const { ask, answer } = start({ server: { extra } });
  expect((await answer(list({ name: "a" }, { name: "b" }))).harness).toBe(list({ name: "a" }));
  expect(await ask(call("b"))).toEqual({ server: "", harness: expect.stringContaining("its author excluded") });
});
