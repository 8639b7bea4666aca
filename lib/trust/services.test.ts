import { expect, it } from "vitest";
import { servicesIn } from "./services.ts";

const service = (name, majorApiVersion = 1, validFor = { start: "2020-01-01T00:00:00Z" }, operator = "one") => ({
  url: `https://${name}.example`,
  majorApiVersion,
  validFor,
  operator,
});
const logsOf = (rekorTlogUrls, rest = {}) =>
  servicesIn({ caUrls: [service("ca")], tsaUrls: [service("tsa")], rekorTlogUrls, ...rest }, "It").logs.map(
    ({ url }) => new URL(url).host.split(".")[0],
  );

it("picks the newest log of the highest version that is in service today", () => {
  const logs = [
    service("v1", 1, { start: "2026-01-01T00:00:00Z" }),
    service("older", 2),
    service("newer", 2, { start: "2024-01-01T00:00:00Z" }),
    service("closed", 2, { start: "2025-01-01T00:00:00Z", end: "2025-06-01T00:00:00Z" }),
    service("future", 2, { start: "2099-01-01T00:00:00Z" }),
    service("v3", 3),
  ];
  expect(logsOf(logs)).toEqual(["newer"]);
});

it("uses as many operators as the config asks for", () => {
  const logs = [service("a"), service("also-a"), service("b", 1, undefined, "two")];
  expect(logsOf(logs, { rekorTlogConfig: { selector: "ALL" } })).toEqual(["a", "b"]);
  expect(() => logsOf(logs, { rekorTlogConfig: { selector: "EXACT", count: 3 } })).toThrow("too few logs");
});

it.each([
  [{ caUrls: [] }, "no certificate authority"],
  [{ tsaUrls: [] }, "neither a timestamp authority"],
  [{ caUrls: [{ ...service("ca"), url: "http://ca.example" }] }, "not an https URL"],
  [{ tsaConfig: { selector: "SOME" } }, "not a signing config"],
])("refuses %j", (change, message) => {
  expect(() => logsOf([service("log", 2)], change)).toThrow(message);
});
