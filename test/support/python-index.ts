import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loginOf, serve } from "./http.ts";
import { scratch } from "./scratch.ts";

/** The files of a wheel that holds one module. `program` names a console script for its `main`. */
function wheelFiles({ name, version, code, requires = [], program, tag = "py3-none-any", python }) {
  const module = name.replaceAll("-", "_");
  const info = `${module}-${version}.dist-info`;
  const metadata = [
    "Metadata-Version: 2.1",
    `Name: ${name}`,
    `Version: ${version}`,
    ...(python ? [`Requires-Python: ${python}`] : []),
  ];
  const files = {
    [`${module}.py`]: code,
    [`${info}/METADATA`]: `${[...metadata, ...requires.map((line) => `Requires-Dist: ${line}`)].join("\n")}\n`,
    [`${info}/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}\n`,
    ...(program && { [`${info}/entry_points.txt`]: `[console_scripts]\n${program} = ${module}:main\n` }),
  };
  const record = [...Object.keys(files), `${info}/RECORD`].map((path) => `${path},,\n`).join("");
  return { filename: `${module}-${version}-${tag}.whl`, files: { ...files, [`${info}/RECORD`]: record } };
}

/** A source tree with a build backend of its own, so that building it needs no index. */
export function pythonProject(release) {
  const { filename, files } = wheelFiles(release);
  return {
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "wheel.json": JSON.stringify(files),
    "backend.py": `import json, os, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(os.path.join(folder, "${filename}"), "w") as wheel:
        for path, text in json.load(open("wheel.json")).items():
            wheel.writestr(path, text)
    return "${filename}"
`,
  };
}

/** A loopback index (PEP 503) for the real uv. Publishing a version again swaps its file. `login` is `USER:PASSWORD`. */
export async function startPythonIndex(releases = new Map(), login = undefined) {
  const server = await serve(({ url, headers }) => {
    if (login && loginOf(headers.authorization)?.join(":") !== login) return { status: 401 };
    const [, folder, name] = url.pathname.split("/");
    if (folder === "files") return { body: releases.get(name).bytes };
    const links = [...releases]
      .filter(([, release]) => release.name === name)
      .map(
        ([file, { bytes, time }]) =>
          `<a ${time ? `data-upload-time="${time.toISOString()}" ` : ""}href="/files/${file}#sha256=${hash("sha256", bytes)}">${file}</a>`,
      );
    return { status: links.length > 0 ? 200 : 404, headers: { "content-type": "text/html" }, body: links.join("\n") };
  });

  function store(name, filename, archiver, files, time = new Date(0)) {
    const cwd = scratch(files);
    const tops = new Set(Object.keys(files).map((path) => path.split("/")[0]));
    execFileSync("python3", ["-m", archiver, "-c", filename, ...tops], { cwd });
    releases.set(filename, { name, time, bytes: readFileSync(join(cwd, filename)) });
  }

  function publish(release) {
    const { filename, files } = wheelFiles(release);
    store(release.name, filename, "zipfile", files, release.time);
  }

  function publishSource(release) {
    const stem = `${release.name.replaceAll("-", "_")}-${release.version}`;
    const files = Object.entries(pythonProject(release)).map(([path, text]) => [`${stem}/${path}`, text]);
    store(release.name, `${stem}.tar.gz`, "tarfile", Object.fromEntries(files));
  }

  const env = { UV_DEFAULT_INDEX: `${server.origin}/simple`, UV_PYTHON_DOWNLOADS: "never", UV_HTTP_RETRIES: "0" };
  return { ...server, releases, publish, publishSource, env };
}
