import type { SettingQuestion } from "../lib/sync/settings.ts";
import type { Terminal } from "./terminal.ts";

export function askSetting(terminal: Terminal, question: SettingQuestion): Promise<string> {
  const { bundle, key, description, secret, options } = question;
  const notes = [description, options?.join(", "), "Enter skips it"].filter(Boolean).join("; ");
  const message = `${key} for ${bundle} (${notes})`;
  return secret ? terminal.password(message) : terminal.text(message);
}
