// Loaded into a confined Node server. Many save by renaming a temporary file beside their code, and the sandbox cannot
// judge a rename in the store. It can judge a write and a removal, so the rename becomes those. It grants nothing.
const fs = require("node:fs");
const { dirname, resolve, sep } = require("node:path");

const store = dirname(__dirname) + sep;

function isStoredFile(path) {
  return (
    typeof path === "string" &&
    resolve(path).startsWith(store) &&
    fs.lstatSync(path, { throwIfNoEntry: false })?.isFile()
  );
}

/** The source goes last, so that a crash leaves one whole copy. */
function move(from, to) {
  if (resolve(from) === resolve(String(to))) return;
  fs.writeFileSync(to, fs.readFileSync(from), { mode: fs.statSync(from).mode, flush: true });
  fs.unlinkSync(from);
}

const { rename, renameSync } = fs;
const renameLater = fs.promises.rename;

fs.renameSync = (from, to) => (isStoredFile(from) ? move : renameSync)(from, to);
fs.promises.rename = async (from, to) => (isStoredFile(from) ? move : renameLater)(from, to);
fs.rename = (from, to, done) => {
  if (isStoredFile(from)) fs.promises.rename(from, to).then(() => done(null), done);
  else rename(from, to, done);
};
require("node:module").syncBuiltinESMExports();
