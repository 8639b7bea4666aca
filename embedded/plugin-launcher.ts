// `node launcher.mjs POSITIONS`: what a native plugin's hook entries start.
import { text } from "node:stream/consumers";
import { readPayload } from "../lib/launch/hook/payload.ts";
import { stopScripts } from "../lib/launch/hook/process.ts";
import { replyTo } from "../lib/launch/hook/reply.ts";
import { openPlugin, runPluginHooks } from "./plugin-runtime.ts";

const plugin = openPlugin(import.meta.url, process.env.CLAUDE_PLUGIN_DATA);
const positions = String(process.argv[2]).split("_").map(Number);
const hooks = plugin.hooks.filter(({ position }) => positions.includes(position));
const [first] = hooks;
if (!first || hooks.length < positions.length) throw new Error(`${plugin.name} has no hook ${process.argv[2]}`);

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stopScripts);
const verdict = await runPluginHooks(plugin, hooks, readPayload(await text(process.stdin)));
const { stdout, stderr, exitCode } = replyTo(first.on, verdict, plugin.protocol);
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = exitCode;
