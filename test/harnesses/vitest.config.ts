import { defineConfig } from "vitest/config";
import { embedInTests } from "../../scripts/embed.mjs";

export default defineConfig({
  plugins: [embedInTests],
  test: {
    include: ["test/harnesses/**/*.test.ts"],
    maxWorkers: 2,
    maxConcurrency: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
