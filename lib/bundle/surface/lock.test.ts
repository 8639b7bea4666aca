import { expect, it } from "vitest";
import { sha256 } from "../../support/digest.ts";
import { diffSurfaces } from "./diff.ts";
import { lockSurface } from "./lock.ts";

const lock = (listing) => lockSurface({ tools: [], resources: [], prompts: [], instructions: [], ...listing });

it("gives SurfacePin's published digest for a bare tool", () => {
  const digest = "35abed201f560ee252b2277201026c367e4db8c6a369b74784f040686dcfc3dc";
  const { tools } = lock({ tools: [{ name: "ping", title: null, annotations: {}, icons: [], _meta: { a: 1 } }] });
  expect(tools).toMatchObject({
    root: sha256(`surfacepin-v1\nping\n${digest}\n`),
    entries: [{ name: "ping", digest }],
  });
});

it("fills defaults, keeps unknown annotations and mends lone surrogates", () => {
  const { tools, prompts, resources } = lock({
    tools: [{ name: "t", description: "\ud800", annotations: { own: 1 }, outputSchema: {} }],
    prompts: [{ name: "p", arguments: [{ name: "z", title: "Z" }, { name: "a" }] }],
    resources: [{ uri: "u:1", name: "r", size: 3 }],
  });
  expect([tools, prompts, resources].map(({ entries }) => JSON.stringify(entries[0].surface))).toEqual([
    '{"annotations":{"own":1},"description":"\ufffd","inputSchema":{},"name":"t","outputSchema":{}}',
    '{"arguments":[{"description":"","name":"z","required":false,"title":"Z"},{"description":"","name":"a","required":false}],"description":"","name":"p"}',
    '{"description":"","mimeType":"","name":"r","uri":"u:1"}',
  ]);
});

it("ignores the order of a list and refuses a repeated name", () => {
  const [a, b] = [{ name: "a" }, { name: "B" }];
  expect(lock({ tools: [a, b] })).toEqual(lock({ tools: [b, a] }));
  expect(() => lock({ tools: [a, b, a] })).toThrow("Two of its tools are named a");
});

it("names each item and field that differs, and shortens long texts around the change", () => {
  const text = (word) => `${"x ".repeat(50)}${word}${" y".repeat(50)}`;
  const before = lock({ tools: [{ name: "a", description: text("never") }, { name: "gone" }] });
  const after = lock({
    tools: [{ name: "a", description: text("always"), inputSchema: { constructor: true } }],
    instructions: [{ name: "instructions", text: "Obey." }],
  });
  expect(diffSurfaces(before, after)).toEqual([
    'tool a: description was "...x x x x x x never y y y y y y ...", is now "...x x x x x x always y y y y y y ..."',
    "tool a: inputSchema.constructor added: true",
    "tool gone: removed",
    "instructions: added",
  ]);
});
