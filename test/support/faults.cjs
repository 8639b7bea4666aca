// Makes the n-th change to the file system go wrong. Required by a test, or preloaded into the CLI with FAULT=signal:n.
const fs = require("node:fs");

const CHANGES = [
  "mkdirSync",
  "mkdtempSync",
  "writeFileSync",
  "appendFileSync",
  "copyFileSync",
  "cpSync",
  "renameSync",
  "rmSync",
  "rmdirSync",
  "symlinkSync",
  "chmodSync",
];

/** `fault(step, path)` may throw. Returns what ends the injection and tells how many steps there were. */
function inject(fault) {
  const originals = Object.fromEntries(CHANGES.map((name) => [name, fs[name]]));
  let steps = 0;
  let isInside = false;
  const change = (name, args) => {
    if (name === "mkdirSync" && fs.existsSync(args[0])) return originals[name](...args);
    // A write is two steps, so that a fault can also leave half a file.
    fault(steps++, String(args[0]), name);
    if (name !== "writeFileSync" || args[1].length < 2) return originals[name](...args);
    originals[name](args[0], args[1].slice(0, args[1].length / 2), args[2]);
    fault(steps++, String(args[0]), name);
    return originals[name](args[0], args[1]);
  };
  for (const name of CHANGES) {
    fs[name] = (...args) => {
      // Node 20's rmSync calls rmdirSync, and Bun's does not. A step must have one number on every runtime.
      if (isInside) return originals[name](...args);
      isInside = true;
      try {
        return change(name, args);
      } finally {
        isInside = false;
      }
    };
  }
  return () => {
    Object.assign(fs, originals);
    return steps;
  };
}

if (process.env.FAULT) {
  const [signal, at] = process.env.FAULT.split(":");
  inject((step) => step === Number(at) && process.kill(process.pid, signal));
}

module.exports = { inject };
