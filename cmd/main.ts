#!/usr/bin/env node
import { tuneEngine } from "../lib/support/runtime.ts";
import { version } from "../package.json";

// Hooks start this program at every tool call, so nothing loads before it is needed.
const argv = process.argv.slice(2);
if (argv[0] === "--version" || argv[0] === "-v") {
  process.stdout.write(argv[1] === "--json" ? `{ "ok": true, "version": "${version}" }\n` : `${version}\n`);
} else if (argv[0] === "run") {
  import("./run.ts").then(({ launch }) => launch(argv.slice(1)));
} else if (argv[0] === "pull" && argv.includes("--auto")) {
  import("./settled.ts").then(({ isIdlePull }) => isIdlePull(argv) || runCommand());
} else {
  runCommand();
}

function runCommand(): void {
  tuneEngine();
  // Stays set if the command never settles, so that such a fault cannot pass for success.
  process.exitCode = 1;
  import("./cli.ts").then(async ({ runCli }) => {
    process.exitCode = await runCli(argv);
  });
}
