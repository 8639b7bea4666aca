import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { CLEAR, FRESH } from "../cases.mjs";
import { COUNTED, DIRECT } from "../registry.mjs";

const BUNDLES = 1000;
const SKILLS_EACH = 10;
const CATALOG = `${COUNTED}/catalog`;
const pushTo = (catalog) => `${FRESH} skilloci catalog push ${catalog} ${COUNTED}/listed/ --key catalog.key --strict`;
const RELEASE = `skilloci push ${DIRECT}/listed/bundle-0:1.$(date +%s).0 listed/bundle-0 --key catalog.key`;

export function casesFor(folder, run, traffic) {
  let published;

  /** One of 2,000 made-up words, so that the index is as varied as real descriptions make it. */
  const word = (seed) => `w${((Math.imul(seed, 2654435761) >>> 8) % 2000).toString(36)}ord`;

  /** In this process and with an unencrypted key, since a thousand starts of the CLI would take most of the time. */
  async function publishBundle(number) {
    const dist = resolve(process.env.SKILLOCI_DIST ?? join(import.meta.dirname, "../../dist"));
    const { push } = await import(pathToFileURL(join(dist, "index.js")));
    const dir = join(folder, "listed", `bundle-${number}`);
    for (let skill = 0; skill < SKILLS_EACH; skill++) {
      const [name, seed] = [`skill-${number}-${skill}`, number * SKILLS_EACH + skill];
      const description = Array.from({ length: 30 }, (_, position) => word(seed * 30 + position)).join(" ");
      mkdirSync(join(dir, "skills", name), { recursive: true });
      const text = `---\nname: ${name}\ndescription: Does job ${seed} with ${description}.\n---\nSteps.\n`;
      writeFileSync(join(dir, "skills", name, "SKILL.md"), text);
    }
    writeFileSync(join(dir, "README.md"), `# Bundle ${number}\n\nTen skills.\n`);
    const [key, env] = [join(folder, "catalog.key"), { HOME: join(folder, "home") }];
    await push({ reference: `${DIRECT}/listed/bundle-${number}:1.0.0`, dir, key, env });
  }

  async function publishAll() {
    const { privateKey, publicKey } = generateKeyPairSync("ec", {
      namedCurve: "P-256",
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "pem" },
    });
    writeFileSync(join(folder, "catalog.key"), privateKey);
    writeFileSync(join(folder, "catalog.pub"), publicKey);
    const numbers = Array(BUNDLES).keys();
    const worker = async () => {
      for (const number of numbers) await publishBundle(number);
    };
    await Promise.all([worker(), worker(), worker()]);
    await run(`${CLEAR}; ${pushTo(CATALOG)}`);
  }

  /** Every run starts with an empty cache, as in CI. */
  const withBundles = (sides) => async () => {
    published ??= publishAll();
    await published;
    return sides();
  };
  const firstBuild = { before: CLEAR, line: pushTo(`${CATALOG}-$$`) };
  const memory = {
    peer: "the limit",
    limit: 512,
    target: 1,
    runs: 1,
    unit: "MB",
    measure: ({ megabytes }) => megabytes,
  };

  return [
    { title: "Catalogue of 1,000 bundles, memory", ...memory, sides: withBundles(() => [firstBuild]) },
    {
      ...{ title: "Catalogue site of 1,000 bundles, memory", ...memory },
      sides: withBundles(() => [
        { before: CLEAR, line: `${FRESH} skilloci catalog site ${CATALOG} --key catalog.pub --out work/site --strict` },
      ]),
    },
    {
      ...{ title: "Catalogue rebuild after one release", peer: "the first build", target: 0.1, runs: 1 },
      unit: "blob requests",
      measure: () => traffic.blobRequests,
      sides: withBundles(() => [{ before: `${CLEAR}; ${RELEASE}`, line: pushTo(CATALOG) }, firstBuild]),
    },
    {
      ...{ title: "Catalogue search, 10,000 skills", peer: "our 500 locked", target: 2, sizes: [500], runs: 5 },
      sides: withBundles(async () => {
        await run(`${CLEAR}; cp lock-500.json work/project/skilloci.lock.json`);
        await run(`${FRESH} skilloci pull --harness codex --project work/project`);
        return [
          { line: `${FRESH} skilloci search job 250 --catalog ${CATALOG} --key catalog.pub` },
          { line: `${FRESH} skilloci search job 250 --project work/project` },
        ];
      }),
    },
  ];
}
