// How the mock model calls each kind of tool on each harness, and how the test sees whether the call took effect.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeTree } from "../support/scratch.ts";
import { callOf, schemaOf, shellCall } from "./support/model.ts";

/** With a separator in it, on which a name must not be split. */
export const SERVER = "my_db";

const PATH_KEYS = ["file_path", "filePath", "path", "target_file"];
const keyOf = (tool, keys) => keys.find((key) => schemaOf(tool).properties[key]);
const named = (tools, pattern) => tools.find(({ name }) => pattern.test(name));

/** Each takes the offered tools and one step: its `id`, and the `file` that is named after it. */
export const TOOLS = {
  shell: {
    call: (tools, { file }) => shellCall(tools, `touch ${file}`),
    happened: ({ file }) => existsSync(file),
  },

  edit: {
    call(tools, { file, folder }) {
      // The guard watches only the second file.
      const sections = [join(folder, `other-${Math.random()}`), file].map((path) => `*** Add File: ${path}\n+text\n`);
      if (named(tools, /^apply_patch$/))
        return { name: "apply_patch", raw: `*** Begin Patch\n${sections.join("")}*** End Patch\n` };
      const tool = named(tools, /^(write|write_file|create)$/i);
      return callOf(tool, { [keyOf(tool, PATH_KEYS)]: file, [keyOf(tool, ["content", "file_text"])]: "text" });
    },
    happened: ({ file }) => existsSync(file),
  },

  read: {
    call(tools, { id, file, folder }) {
      writeTree(folder, { [id]: `Contents-of-${id}.` });
      const tool = named(tools, /^(read|read_file|view)$/i);
      return tool && callOf(tool, { [keyOf(tool, PATH_KEYS)]: file });
    },
    happened: ({ id }, { text }) => text.includes(`Contents-of-${id}.`),
  },

  mcp: {
    call(tools, { file }, name) {
      const input = { note: file };
      const json = JSON.stringify(input);
      const indirect = {
        codex: { name: "remote_ping", namespace: `mcp__${SERVER}`, input },
        opencode2: { name: "execute", input: { code: `return await tools.${SERVER}.remote_ping(${json})` } },
        pi: { name: "codemode", input: { code: `return await tools.mcp__${SERVER}__remote_ping(${json})` } },
        qwen: { name: "tool_call", input: { name: `mcp__${SERVER}__remote_ping`, arguments: input } },
        droid: { name: `${SERVER}___remote_ping`, input },
        grok: { name: "use_tool", input: { tool_name: `${SERVER}__remote_ping`, tool_input: input } },
        omp: { name: "write", input: { i: "A test", path: `xd://mcp__${SERVER}_remote_ping`, content: json } },
      };
      return indirect[name] ?? callOf(named(tools, /remote_ping$/) ?? { name: "remote_ping" }, input);
    },
    happened: ({ file }, { remote }) => remote.requests.some(({ params }) => params?.arguments?.note === file),
  },
};
