// What a tool gave, which each harness wraps in its own way.
import type { Json } from "../../support/json.ts";
import { asObject, type Payload } from "./protocol.ts";

const TEXT_KEYS = ["llmContent", "textResultForLlm", "text_result_for_llm", "text", "output", "content", "file"];

export function resultText(response: Json | undefined): string | undefined {
  if (response === undefined || typeof response === "string") return response;
  if (Array.isArray(response)) return response.map(resultText).join("\n");
  const fields = asObject(response) ?? {};
  if (typeof fields.stdout === "string") return [fields.stdout, fields.stderr].filter(Boolean).join("\n");
  const key = TEXT_KEYS.find((one) => fields[one] !== undefined);
  return key ? resultText(fields[key]) : JSON.stringify(response);
}

/** A shell command's result, with the fields that the plugin protocol has for it. */
export function asShellResult(response: Json): Json {
  return { stdout: resultText(response) ?? "", stderr: "", interrupted: false, ...asObject(response) } as Json;
}

/** The plugin protocol's reply that puts a text in place of the result, which has to keep the tool's own form. */
export function replacementOf(text: string, { tool_name, tool_response }: Payload): Payload | undefined {
  if (String(tool_name).startsWith("mcp__")) return { updatedMCPToolOutput: [{ type: "text", text }] };
  const response = asObject(tool_response) ?? {};
  const file = asObject(response.file);
  if ("stdout" in response) return { updatedToolOutput: { ...response, stdout: text, stderr: "" } as Json };
  return file && { updatedToolOutput: { ...response, file: { ...file, content: text } } as Json };
}
