import { defineConfig } from "vitest/config";
import { embedInTests } from "../../scripts/embed.mjs";

/** These install from the npm registry, so they run outside the loopback-only namespace. */
export default defineConfig({
  plugins: [embedInTests],
  test: { include: ["test/packages/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 300_000 },
});
