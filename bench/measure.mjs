import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { casesFor } from "./cases.mjs";
import { npmSettings } from "./peers.mjs";
import { startRegistry } from "./registry.mjs";
import { BINARY, shellIn } from "./shell.mjs";

const [folder, phase, ...words] = process.argv.slice(2);
const isOnline = phase === "online";
const run = shellIn(folder, isOnline ? npmSettings() : {});
const registry = isOnline ? { traffic: {}, stop() {} } : await startRegistry(folder);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

try {
  const { cases, publish } = casesFor(folder, run, registry.traffic);
  for (const topic of readdirSync(join(import.meta.dirname, "topics"))) {
    cases.push(...(await import(`./topics/${topic}`)).casesFor(folder, run, registry.traffic));
  }
  if (!isOnline) {
    console.log(
      `${BINARY ? "The binary, beside " : ""}Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`,
    );
    row("Case", "skilloci", "Peer", "Peer's figure", "Ratio", "Target", "Peak MB, ours / peer's");
    row(...Array(7).fill("---"));
  }
  for (const {
    title,
    peer,
    target,
    sizes = [],
    runs = 11,
    unit = "ms",
    online = false,
    measure,
    limit,
    sides,
  } of cases) {
    if (online !== isOnline) continue;
    if (words.length > 0 && !words.some((word) => title.includes(word))) continue;
    for (const size of sizes) await publish(size);
    const both = await sides();
    const samples = both.map(() => []);
    // The sides take turns, so that a slow spell of the machine falls on both. The first round only warms up.
    for (let round = -1; round < runs; round++) {
      for (const [index, { before, line, request }] of both.entries()) {
        if (before) await run(`${before}; sync`);
        Object.assign(registry.traffic, { bytes: 0, blobRequests: 0 });
        const { ms, megabytes, cpuMs, output } = await run(line, { request });
        if (round >= 0) samples[index].push({ figure: measure?.({ megabytes, cpuMs, output }) ?? ms, megabytes });
      }
    }
    const [ours, theirs = limit] = samples.map((side) => median(side.map(({ figure }) => figure)));
    const peaks = samples.map((side) => Math.round(Math.max(...side.map(({ megabytes }) => megabytes))));
    const ratio = ours / theirs;
    row(
      title,
      `${Math.round(ours)} ${unit}`,
      peer,
      `${Math.round(theirs)} ${unit}`,
      ratio.toFixed(ratio < 0.2 ? 3 : 2),
      target ? `${target}${ratio > target ? ", missed" : ""}` : "",
      peaks.join(" / "),
    );
  }
} finally {
  registry.stop();
}
