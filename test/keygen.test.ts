import { describe, expect, it } from "vitest";
import { missing } from "./support/programs.ts";
import { newTeammate } from "./support/team.ts";

describe.skipIf(missing("git"))("keygen in a repository", () => {
  it("keeps each private key out of `git add`, and only that", async () => {
    const clone = await newTeammate({ "keys/team.key": "another file" });
    for (const output of ["team", "new folder/[a] #1*"]) {
      expect(await clone.ok(["keygen", "--output", output])).toMatchObject({ ignoredByGit: true });
    }
    await clone.git("rm", "--cached", "keys/team.key");
    await clone.git("add", "--all");
    const staged = (await clone.git("ls-files")).trim().split("\n");
    expect(staged).toEqual(["keys/team.key", "new folder/[a] #1*.pub", "team.pub"]);
  });

  it("writes no key without a password where git would commit it all the same", async () => {
    const clone = await newTeammate({ ".gitignore": "!*.key\n" });
    expect([(await clone.run(["keygen", "--output", "team"])).code, await clone.shown()]).toEqual([5, []]);
    const env = { SKILLOCI_KEY_PASSWORD: "password" };
    const { code, stderr } = await clone.run(["keygen", "--output", "team"], { env });
    expect([code, stderr]).toEqual([0, expect.stringContaining("git would commit")]);
  });
});
