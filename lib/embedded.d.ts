// Source that runs elsewhere is embedded as text at build time, by scripts/embed.mjs.

/** The file as it is. */
declare module "*?text" {
  const text: string;
  export default text;
}

/** One ES module, with all that it imports but Node's own modules. */
declare module "*?module" {
  const text: string;
  export default text;
}

/** The start of an ES module, which leaves the file's exports in the constant `skilloci`. */
declare module "*?library" {
  const text: string;
  export default text;
}

/** One script for a worker thread. */
declare module "*?thread" {
  const text: string;
  export default text;
}

/** One script for a web page. */
declare module "*?browser" {
  const text: string;
  export default text;
}
