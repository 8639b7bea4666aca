import { describe, expect, it } from "vitest";
import { gitIdentity, isGitReference } from "./name.ts";
import { formatGitReference, parseGitReference, parseRepository, urlOf } from "./reference.ts";

describe("git references", () => {
  it.each([
    ["acme/kit", "github:acme/kit"],
    [" github:acme/kit.git/ \n", "github:acme/kit"],
    ["acme/kit/skills/a/#release/2", "github:acme/kit/skills/a#release/2"],
    ["acme/kit#>=1.2 <3", "github:acme/kit#>=1.2 <3"],
    ["github.com/acme/kit.js", "github:acme/kit.js"],
    ["https://github.com/acme/kit?tab=readme-ov-file", "github:acme/kit"],
    ["https://github.com/acme/kit#readme", "github:acme/kit"],
    ["https://github.com/acme/kit/tree/main/my%20skills", "github:acme/kit/my skills#main"],
    ["https://github.com/acme/kit/blob/main/skills/a/SKILL.md#usage", "github:acme/kit/skills/a#main"],
    ["git+https://me:secret@Git.Example/a/kit.git#v1", "git+https://git.example/a/kit.git#v1"],
    ["git+ssh://git@git.example:2222/a/kit#:plugins/x", "git+ssh://git@git.example:2222/a/kit#:plugins/x"],
    ["git+file:///srv/my kit#^1.2", "git+file:///srv/my kit#^1.2"],
    ["https://github.com/acme/kit/releases/tag/v1.0.0", "github:acme/kit#v1.0.0"],
    ["https://me:secret@git.example/kit.git", "git+https://git.example/kit.git"],
    ["https://gitlab.com/acme/team/kit", "git+https://gitlab.com/acme/team/kit"],
    ["gitlab.com/acme/kit#v1", "git+https://gitlab.com/acme/kit#v1"],
    [
      "https://git.example/a/b/kit/-/tree/main/skills/a?ref_type=heads",
      "git+https://git.example/a/b/kit#main:skills/a",
    ],
    ["https://bitbucket.org/acme/kit/src/main/skills/", "git+https://bitbucket.org/acme/kit#main:skills"],
    ["git clone https://me@bitbucket.org/acme/kit.git", "git+https://bitbucket.org/acme/kit.git"],
    [
      "https://git.example/projects/A/repos/kit/browse/x?at=refs%2Fheads%2Fdev",
      "git+https://git.example/scm/A/kit.git#dev:x",
    ],
    ["https://acme@dev.azure.com/acme/My%20Team/_git/kit", "git+https://dev.azure.com/acme/My%20Team/_git/kit"],
    [
      "https://dev.azure.com/a/b/_git/kit?path=/skills/a&version=GBdev",
      "git+https://dev.azure.com/a/b/_git/kit#dev:skills/a",
    ],
    ["ssh://git@git.example:7999/a/b", "git+ssh://git@git.example:7999/a/b"],
    ["git://git.example/kit", "git+git://git.example/kit"],
    ["me@git.example:team/kit.git#v1", "git+scp://me@git.example/team/kit.git#v1"],
    ["gh repo clone acme/kit", "github:acme/kit"],
    ["https://github.com/acme/kit/releases", "github:acme/kit"],
    ["https://gitlab.com/acme/team/kit/-/tags", "git+https://gitlab.com/acme/team/kit"],
    ["https://gitlab.com/acme/team/releases", "git+https://gitlab.com/acme/team/releases"],
    ["https://raw.githubusercontent.com/acme/kit/refs/heads/main/skills/a/SKILL.md", "github:acme/kit/skills/a#main"],
    ["git@[::1]:kit.git", "git+scp://git@[::1]/kit.git"],
    ["file:///srv/kit", "git+file:///srv/kit"],
  ])("reads %j", (text, canonical) => {
    expect(isGitReference(text.trim())).toBe(true);
    expect(formatGitReference(parseGitReference(text))).toBe(canonical);
  });

  it.each([
    "ghcr.io/acme/kit",
    "localhost/kit",
    "git:5000/kit",
    "registry:5000/kit:1",
    "oci:dir/kit.git",
    "https://ghcr.io/acme/kit",
    "http://localhost:5000/kit:1",
  ])("leaves %s to the registries", (text) => expect(isGitReference(text)).toBe(false));

  it.each([
    "acme/kit#--upload-pack=x",
    "acme/kit#+main",
    "acme/kit/../other",
    "acme/..",
    "git+ext::sh -c x",
    "git+fd://3/x",
    "me@git.example:-oProxyCommand=x",
    "git+ssh://-oProxyCommand=x/kit",
    "git+ssh://-o@git.example/kit",
    "git+ssh://me:secret@git.example/kit",
    "git+https://git.example/kit?token=secret",
    "git+https://me:sec/ret@git.example/kit",
    "git+https://me:secret@git.example/kit#a b",
    "git+file://relative/kit",
    "https://github.com/acme/kit/issues/1",
  ])("refuses %s, and repeats no secret", (text) => {
    expect(() => parseGitReference(text)).toThrow(/^(?!.*sec\/?ret).*is not a valid reference/);
  });

  it.each(["git@github.com:acme/kit.git", "me@Host:/srv/kit", "work:team/kit.git", "git@ssh.dev.azure.com:v3/a/b/kit"])(
    "gives git %s as it was written, also from a lockfile",
    (text) => expect(urlOf(parseRepository(parseGitReference(text).repository))).toBe(text),
  );

  it("says how to write a tag", () => {
    expect(() => parseGitReference("acme/kit@v1")).toThrow(
      expect.objectContaining({ hint: expect.stringContaining("acme/kit#v1") }),
    );
  });

  it.each([
    "github:Acme/Kit",
    "git+scp://git@github.com/acme/kit.git",
    "git+ssh://git@github.com:22/acme/kit.git",
    "git+https://www.github.com./other/../%61cme//kit/",
  ])("gives %s the one name that a policy matches", (text) => {
    expect(gitIdentity(text)).toBe("git:github.com/acme/kit");
  });
});
