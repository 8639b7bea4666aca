import type { Context } from "../../context.ts";
import { Client, type ClientOptions } from "./client.ts";
import { isWebPage, webPage } from "./web-page.ts";

/** Throws unless the registry accepts the credential in `options`, or asks for none. */
export async function checkLogin(host: string, context: Context, options: ClientOptions): Promise<void> {
  const client = new Client(host, context, options);
  try {
    const reply = await client.call({ method: "GET", url: client.url("") });
    if (reply.status !== 200) throw client.refusal(reply, "Check that the host is an OCI registry.");
    // The body is not specified, so a registry that names itself may send any.
    if (!reply.header("docker-distribution-api-version") && isWebPage(reply, reply.bytes)) throw webPage(reply);
  } finally {
    await client.close();
  }
}
