// In a native plugin, hooks.js is this module.
export { default } from "./opencode-hooks.ts";
