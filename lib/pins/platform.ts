import type { NpmPackage } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { listOf } from "../support/values.ts";

/** In Node's and npm's words. Only Linux has a `libc`. */
export interface Platform {
  readonly os: string;
  readonly cpu: string;
  readonly libc?: "glibc" | "musl";
}

/** Each line gives Node's word, then OCI's, then others that people type. */
const SYSTEMS = ["linux linux", "darwin darwin macos", "win32 windows"].map((line) => line.split(" "));
const PROCESSORS = [
  ...["x64 amd64 x86_64", "arm64 arm64 aarch64", "ia32 386 x86 i686", "arm arm"],
  ...["ppc64 ppc64le", "s390x s390x", "riscv64 riscv64"],
].map((line) => line.split(" "));

export function currentPlatform({ platform }: Context): Platform {
  if (platform !== "linux") return { os: platform, cpu: process.arch };
  // As npm tells them apart. Looking up the names of open sockets would only make the report slow.
  const report = Object.assign(process.report, { excludeNetwork: true }).getReport();
  const { header } = report as { header: { glibcVersionRuntime?: string } };
  return { os: platform, cpu: process.arch, libc: header.glibcVersionRuntime ? "glibc" : "musl" };
}

/** Each once. With none named, this machine's. */
export function parsePlatforms(texts: readonly string[] | undefined, context: Context): Platform[] {
  const platforms = texts?.length ? texts.map(parsePlatform) : [currentPlatform(context)];
  return [...new Map(platforms.map((platform) => [platformName(platform), platform])).values()];
}

function parsePlatform(text: string): Platform {
  const [system = "", processor = "", ...rest] = text.trim().toLowerCase().split(/[/-]/);
  const os = SYSTEMS.find((words) => words.includes(system))?.[0];
  const cpu = PROCESSORS.find((words) => words.includes(processor))?.[0];
  // Docker's variants, as in linux/arm64/v8, choose no other package.
  const libc = rest.filter((word) => !/^v\d$/.test(word)).join("/");
  if (os && cpu && os !== "linux" && !libc) return { os, cpu };
  if (os === "linux" && cpu && ["", "glibc", "gnu", "musl"].includes(libc))
    return { os, cpu, libc: libc === "musl" ? libc : "glibc" };
  throw new SkillociError("invalid-input", `"${text}" is not a platform`, {
    hint: "Write it as OS/ARCH, such as linux/amd64, darwin/arm64 or windows/amd64. For Alpine, write linux/amd64/musl.",
  });
}

/** As `--platform` takes it. */
export function platformName(platform: Platform): string {
  const os = SYSTEMS.find(([word]) => word === platform.os)?.[1] ?? platform.os;
  return `${os}/${architectureOf(platform)}${platform.libc === "musl" ? "/musl" : ""}`;
}

export function architectureOf({ cpu }: Platform): string {
  return PROCESSORS.find(([word]) => word === cpu)?.[1] ?? cpu;
}

/** Whether npm installs a package there: https://docs.npmjs.com/cli/configuring-npm/package-json#os */
export function fitsPlatform(entry: NpmPackage, platform: Platform): boolean {
  return (["os", "cpu", "libc"] as const).every((field) => {
    const named = listOf(Reflect.get(entry, field) as unknown).map(String);
    const here = platform[field];
    if (named.length === 0) return true;
    if (!here || named.includes(`!${here}`)) return false;
    return named.includes(here) || named.join() === "any" || named.every((word) => word.startsWith("!"));
  });
}
