// Lists and calls each server's tools with the official TypeScript SDK. Arguments: RESULTS_FILE URL...
import { writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const OPTIONS = { timeout: 20_000 };

class OAuthProvider {
  redirectUrl = "http://localhost:7777/callback";
  clientMetadata = { redirect_uris: [this.redirectUrl], token_endpoint_auth_method: "none" };
  /** @type {Map<string, unknown>} */
  saved = new Map();
  /** @type {string | null} */
  code = null;

  clientInformation = () => this.saved.get("client");
  tokens = () => this.saved.get("tokens");
  codeVerifier = () => this.saved.get("verifier");
  saveClientInformation = (/** @type {unknown} */ client) => this.saved.set("client", client);
  saveTokens = (/** @type {unknown} */ tokens) => this.saved.set("tokens", tokens);
  saveCodeVerifier = (/** @type {string} */ verifier) => this.saved.set("verifier", verifier);

  /** @param {URL} page */
  async redirectToAuthorization(page) {
    const response = await fetch(page, { redirect: "manual" });
    const callback = response.headers.get("Location");
    if (!callback) throw new Error(`the login page gave ${response.status}`);
    this.code = new URL(callback).searchParams.get("code");
  }
}

/** @param {unknown} transport */
async function callEveryTool(transport) {
  const client = new Client({ name: "driver", version: "1.0.0" });
  await client.connect(transport, OPTIONS);
  const called = new Set();
  let error = "";
  const cursors = new Set();
  let cursor;
  do {
    cursors.add(cursor);
    /** @type {{tools: {name: string}[], nextCursor?: string}} */
    const page = await client.listTools({ cursor }, OPTIONS);
    for (const { name } of page.tools) {
      try {
        await client.callTool({ name, arguments: {} }, undefined, OPTIONS);
        called.add(name);
      } catch (failure) {
        error = `call: ${failure}`;
      }
    }
    cursor = page.nextCursor;
  } while (cursor && !cursors.has(cursor));
  return { called: [...called], error };
}

/** @param {string} url */
async function use(url) {
  const authProvider = new OAuthProvider();
  const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
  try {
    return await callEveryTool(transport);
  } catch (failure) {
    if (!authProvider.code) throw failure;
  }
  await transport.finishAuth(authProvider.code);
  return callEveryTool(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
}

const [results, ...urls] = process.argv.slice(2);
const outcomes = urls.map((url) => use(url).catch((failure) => ({ called: [], error: String(failure) })));
writeFileSync(results, JSON.stringify(await Promise.all(outcomes)));
process.exit(0);
