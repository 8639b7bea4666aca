import { PluginNames } from "../../bundle/plugin-names.ts";
import { unlessEmpty } from "../../support/values.ts";
import { slugOf, takesOver } from "../place/clashes.ts";
import { stemOf } from "../texts/rewriter.ts";
import type { AdapterDraft } from "./draft.ts";

/** What each `plugin:name` is called once it is installed flat, for the launcher to put into what a hook prints. */
export function flatPartNames(draft: AdapterDraft): Record<string, string> | undefined {
  const { bundle, profile } = draft;
  const files = draft.slotted();
  const names = Array.from(new PluginNames([bundle]).firstParts(), ([written, part]) => {
    const file = files.find(
      ({ component, item }) => part.kind !== "skills" && component === part.kind && item === part.name,
    );
    const stem = (file ? stemOf(file, profile) : part.name).replaceAll("/", profile.commands?.separator ?? ":");
    return [written, takesOver(part, profile) ? `${slugOf(bundle.name)}-${stem}` : stem];
  });
  return unlessEmpty(Object.fromEntries(names));
}
