import { defineConfig } from "vitest/config";
import { embedInTests } from "./scripts/embed.mjs";

export default defineConfig({
  plugins: [embedInTests],
  test: {
    include: [process.env.SKILLOCI_BINARY ? "test/**/*.test.ts" : "{cmd,lib,test}/**/*.test.ts"],
    exclude: ["test/harnesses/**", "test/packages/**", ...(process.env.SKILLOCI_BINARY ? [] : ["test/binary/**"])],
    // The default leaves one core idle, which on two cores is half of them.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
