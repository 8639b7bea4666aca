import * as v from "valibot";
import { ACCESS_PATH_PATTERN, HOST_PATTERN, VARIABLE_PATTERN } from "./access.ts";

const matching = (pattern: RegExp, message: string) => v.pipe(v.string(), v.regex(pattern, message));
const path = matching(
  ACCESS_PATH_PATTERN,
  "takes a path such as `.`, `docs`, `~/.cache/tool` or `/opt/tool`, with no `..`, `*` or `$`",
);

/** One entry of each list, for the manifest, the signed config and `allow`. */
export const ACCESS_ENTRIES = {
  read: path,
  write: path,
  hosts: matching(
    HOST_PATTERN,
    "takes a host such as `api.example.com`, `*.example.com` or `localhost:5432`, and no URL",
  ),
  env: matching(VARIABLE_PATTERN, "takes the name of a variable, with no `$`"),
};

export const accessSchema = v.object({
  read: v.optional(v.array(ACCESS_ENTRIES.read)),
  write: v.optional(v.array(ACCESS_ENTRIES.write)),
  hosts: v.optional(v.array(ACCESS_ENTRIES.hosts)),
  env: v.optional(v.array(ACCESS_ENTRIES.env)),
});
