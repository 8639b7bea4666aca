import { closeSync, openSync, readSync } from "node:fs";

/** A `#!` line with a path, which Rust's `#![...]` is not, or the mark of a Linux or macOS program. */
const PROGRAM_START = /^(#! ?\/|\u007fELF|\u00cf\u00fa\u00ed\u00fe)/;

/** Whether a file starts as one that is meant to be executable. Windows has no bit to tell by. */
export function looksExecutable(path: string): boolean {
  const start = Buffer.alloc(4);
  const file = openSync(path, "r");
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  return PROGRAM_START.test(start.toString("latin1"));
}
