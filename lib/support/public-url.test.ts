import { expect, it } from "vitest";
import { publicUrl } from "./public-url.ts";

it.each([
  ["https://x-access-token:secret@github.com/org/repo.git", "https://github.com/org/repo.git"],
  ["https://secret@example.com:8443/repo?token=secret#secret", "https://example.com:8443/repo"],
  ["https://me@corp.com:secret@example.com/repo", "https://example.com/repo"],
  ["https://me:sec#ret@example.com/repo", "https://example.com/repo"],
  ["git@github.com:org/repo.git", "ssh://github.com/org/repo.git"],
  ["git+ssh://git@github.com:org/repo.git", "git+ssh://github.com/org/repo.git"],
  ["ssh://git:secret@example.com:2222/repo", "ssh://example.com:2222/repo"],
  ["https://example.com/@team/demo/-/demo-1.0.0.tgz", "https://example.com/@team/demo/-/demo-1.0.0.tgz"],
  ["https://me:sec/ret@example.com/repo", undefined],
  ["https://example.com?token=sec@ret", undefined],
  ["ext::ssh -i secret host", undefined],
  ["/home/me/repo", undefined],
  ["C:\\Users\\me\\repo", undefined],
  ["file:///home/me/repo", undefined],
])("%s is published as %s", (given, published) => {
  expect(publicUrl(given)).toBe(published);
});
