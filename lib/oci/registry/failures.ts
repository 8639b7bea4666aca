import * as v from "valibot";
import { type ErrorCode, hasCode, messageOf, SkillociError } from "../../errors.ts";
import { tryJson } from "../../support/validate.ts";
import type { Response } from "./connection.ts";
import { askedWait, Transient } from "./retry.ts";

/** A response that has been read. */
export interface HttpReply extends Pick<Response, "method" | "url" | "status" | "header"> {
  readonly bytes: Buffer;
}

const MAX_REASONS = 5;
const MAX_REASON_LENGTH = 400;
const UNREACHABLE = "Check the host's name and your network. Behind a proxy, set HTTPS_PROXY.";
const DROPPED = ["ECONNRESET", "EPIPE", "ECONNABORTED", "UND_ERR_SOCKET", "UND_ERR_RES_CONTENT_LENGTH_MISMATCH"];
const SILENT = ["ETIMEDOUT", "UND_ERR_CONNECT_TIMEOUT", "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"];

const errorsSchema = v.object({
  errors: v.array(
    v.object({ code: v.nullish(v.string()), message: v.nullish(v.string()), detail: v.optional(v.unknown()) }),
  ),
});

export function networkFailure(cause: unknown, url: URL, proxied: boolean): Error {
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const reason = clean(messageOf(cause)) || code;
  const failure = (hint: string): SkillociError =>
    new SkillociError("network", `The connection to ${url.host} failed: ${reason}`, { hint });
  // Under TLS 1.3, a refused client certificate can look like a dropped connection.
  const wantsCertificate = `If it wants a client certificate, put client.cert and client.key in ~/.docker/certs.d/${url.host}.`;
  if (hasCode(cause, ...SILENT)) return new Transient(failure(UNREACHABLE), { retries: 2 });
  // A reply that ends early has no code.
  if (hasCode(cause, ...DROPPED) || (cause instanceof Error && cause.name === "HTTPParserError"))
    return new Transient(
      failure(`Check your network, then try again.${url.protocol === "https:" ? ` ${wantsCertificate}` : ""}`),
    );
  if (/_ALERT_(\w*CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/.test(code)) {
    return failure(wantsCertificate);
  }
  if (isUntrusted(cause)) {
    return failure("If the registry has a private certificate authority, pass it with --ca-file FILE.");
  }
  if (/^ERR_SSL|^EPROTO$/.test(code)) return failure("If the registry has no TLS, pass --plain-http.");
  return failure(proxied ? "Check the host's name, HTTPS_PROXY, the password in it, and NO_PROXY." : UNREACHABLE);
}

/** We refused the server's certificate. An alert is the server refusing ours. */
export function isUntrusted(cause: unknown): boolean {
  return (
    cause instanceof Error && "code" in cause && /^(?!.*_ALERT_).*(CERT|UNABLE_TO_VERIFY)/.test(String(cause.code))
  );
}

export function cutShort({ url }: Pick<Response, "url">): Transient {
  const message = `The reply from ${url.host}${url.pathname} was cut short`;
  return new Transient(new SkillociError("network", message, { hint: "Check your network, then try again." }));
}

/** Without a stated length, a dropped connection looks like the reply's end. Only its JSON shows the difference. */
function isCutShort({ method, status, header, bytes }: HttpReply): boolean {
  if (method !== "GET" || status !== 200 || header("content-length")) return false;
  const text = bytes.toString().trimStart();
  if (!text.startsWith("{")) return text === "" && !header("transfer-encoding");
  try {
    JSON.parse(text);
    return false;
  } catch {
    return true;
  }
}

export function throwIfTransient(reply: HttpReply): void {
  const { status } = reply;
  if (isCutShort(reply)) throw cutShort(reply);
  if (status !== 408 && status !== 429 && (status < 500 || status === 501)) return;
  const hint =
    status === 429
      ? "You are past the registry's rate limit. Wait, log in for a higher limit, or use a mirror."
      : "The registry is in trouble. Try again later, or use a mirror.";
  throw new Transient(refusal(reply, hint), { wait: askedWait(reply.header("retry-after")) });
}

/** Names the registry's own reason. The URL's query is left out, since it may be signed. */
export function refusal(reply: HttpReply, hint: string, code: ErrorCode = codeFor(reply.status)): SkillociError {
  const { method, url, status } = reply;
  const [first, ...details] = reasonsOf(reply);
  const message = `${url.host} answered ${status} to ${method} ${url.pathname}${first ? `: ${first}` : ""}`;
  return new SkillociError(code, message, { hint, details });
}

export function isDenial(status: number): boolean {
  return status === 401 || status === 403;
}

export function clean(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, " ").trim();
  return line.length > MAX_REASON_LENGTH ? `${line.slice(0, MAX_REASON_LENGTH)}...` : line;
}

function codeFor(status: number): ErrorCode {
  if (isDenial(status)) return "registry-auth";
  return status === 404 ? "registry-not-found" : "registry-error";
}

function reasonsOf(reply: HttpReply): string[] {
  // GitLab gives its reason only in `detail`: https://github.com/ocx-sh/ocx/issues/480
  const reasons = errorsOf(reply)
    ?.slice(0, MAX_REASONS)
    .map(({ code, message, detail }) => {
      const more = typeof detail === "string" ? detail : JSON.stringify(detail ?? {});
      return clean([code, message, more !== "{}" && more].filter(Boolean).join(": "));
    });
  return reasons ?? [clean(reply.bytes.toString())];
}

/** Undefined when the body is not a registry's list of errors. */
export function errorsOf({ bytes }: HttpReply): v.InferOutput<typeof errorsSchema>["errors"] | undefined {
  return tryJson(errorsSchema, bytes)?.errors;
}

export function hasErrorCode(reply: HttpReply, ...codes: readonly string[]): boolean {
  return errorsOf(reply)?.some(({ code }) => codes.includes(code ?? "")) ?? false;
}
