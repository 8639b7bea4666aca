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

  it("warns where git would commit the key all the same", async () => {
    const clone = await newTeammate({ ".gitignore": "!*.key\n" });
    const { code, stderr } = await clone.run(["keygen", "--output", "team"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("git would commit")]);
  });
});
