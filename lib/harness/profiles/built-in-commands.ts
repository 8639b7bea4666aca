const words = (text: string): string[] => text.trim().split(/\s+/);

/** With these, a user steers the session in most harnesses. */
const SESSION = words(`
  agents clear compact config context cost exit help hooks ide login logout mcp model permissions plugin plugins quit
  resume sandbox settings skills stats status theme usage`);

/** By harness id. Many are ordinary words. */
const FURTHER: Readonly<Record<string, readonly string[]>> = {
  claude: words(`
    add-dir allowed-tools autocompact bashes branch btw bug checkpoint chrome color continue copy desktop diff doctor
    effort export fast feedback focus fork goal init insights keybindings memory new output-style plan recap
    release-notes reload-plugins reload-skills rename reset rewind security-review statusline tasks terminal-setup
    upgrade vim voice`),
  copilot: words("add-dir agent cwd delegate diff feedback init new plan rename review session share user"),
  droid: words("account bug commands droids fork new rename review rewind sessions"),
  gemini: words(`
    about auth bug chat commands compress copy directory docs editor extensions init memory plan policies privacy
    restore rewind tools vim`),
  qwen: words(`
    about approval-mode auth bug compress copy directory docs editor export extensions init language memory plan
    restore summary tools vim`),
  ...Object.fromEntries(
    ["opencode", "kilo"].map((id) => [
      id,
      words("connect editor export fork init models new redo rename review sessions share themes undo unshare"),
    ]),
  ),
  ...Object.fromEntries(
    ["pi", "omp"].map((id) => [id, words("changelog copy export fork hotkeys name new reload session share tree")]),
  ),
};

/** Without `harness`: in any of them. */
export function isBuiltInCommand(name: string, harness?: string): boolean {
  const lists = Object.entries(FURTHER).filter(([id]) => id === (harness ?? id));
  return [SESSION, ...lists.map(([, names]) => names)].some((names) => names.includes(name.toLowerCase()));
}
