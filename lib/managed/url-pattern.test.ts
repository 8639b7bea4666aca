import { expect, it } from "vitest";
import { matchesUrl } from "./url-pattern.ts";

it.each([
  ["https://*.example.com/*", "https://MCP.example.com/a?b", true, true],
  ["https://*.example.com/*", "https://other.test/.example.com/", false, false],
  ["https://example.com", "https://example.com.:443/mcp", true, true],
  ["https://example.com/*", "https://example.com@other.test/", false, false],
  ["https://example.com/mcp", "https://example.com/mcp/?key=1", false, true],
  ["http://localhost:*/*", "http://localhost:8080/mcp", true, true],
])("%s and %s: allows %s, denies %s", (pattern, url, allows, denies) => {
  expect([matchesUrl(pattern, url, false), matchesUrl(pattern, url, true)]).toEqual([allows, denies]);
});
