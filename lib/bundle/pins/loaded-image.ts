import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { hexOf } from "../../support/digest.ts";
import type { StdioServer } from "../model.ts";
import type { CodePin, ImagePin } from "../pins.ts";
import { exactArgs } from "./exact.ts";
import { serversFolder } from "./match.ts";
import { type CodeRequest, programName } from "./request.ts";

/** An engine knows a digest only if it pulled the image, so a loaded one is started by a name that no registry can serve. */
export function loadedName({ digest }: ImagePin): string {
  return `skilloci.invalid/pinned:${digest.replace(":", "-")}`;
}

export function engineOf({ command, args }: StdioServer): string {
  return programName(programName(command) === "cmd" ? (args[1] ?? "") : command);
}

/** What the store knows of an image in one engine. */
export function imageFolder(server: StdioServer, { digest }: ImagePin, context: Context): string {
  return join(serversFolder(context), `${hexOf(digest).slice(0, 32)}-${engineOf(server)}`);
}

/** It exists once `pull` has given the engine the attached image. */
export function loadedMark(server: StdioServer, pin: ImagePin, context: Context): string {
  return join(imageFolder(server, pin, context), "loaded");
}

/** The arguments that start exactly what was pinned, on this machine. */
export function launchArgs(server: StdioServer, request: CodeRequest, pin: CodePin, context: Context): string[] {
  const [image] = request.specs;
  if (pin.kind === "image" && image && existsSync(loadedMark(server, pin, context)))
    return server.args.with(image.index, loadedName(pin));
  return exactArgs(server.args, request, pin);
}
