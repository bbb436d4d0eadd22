// Signs in to each server with the code behind Gemini CLI's `/mcp auth`, which has no form outside a chat.
// Arguments: RESULTS_FILE URL...
import { readdirSync, writeFileSync } from "node:fs";

const bundle = new URL("node_modules/@google/gemini-cli/bundle/", import.meta.url);
const core = readdirSync(bundle).find((name) => name.startsWith("core-"));
if (!core) throw new Error("Gemini CLI's bundle has no core module");
const { CoreEvent, coreEvents, MCPOAuthProvider } = await import(new URL(core, bundle).href);

coreEvents.on(CoreEvent.ConsentRequest, (/** @type {{onConfirm: (agreed: boolean) => void}} */ request) => {
  request.onConfirm(true);
});

/**
 * Opens the next login page that is shown. It settles only if that leads nowhere.
 * @returns {Promise<never>}
 */
function browse() {
  coreEvents.removeAllListeners(CoreEvent.UserFeedback);
  return new Promise((_, reject) => {
    coreEvents.on(CoreEvent.UserFeedback, async (/** @type {{message: string}} */ feedback) => {
      const page = feedback.message.match(/http\S+code_challenge=\S+/)?.[0];
      if (!page) return;
      const response = await fetch(page).catch(reject);
      if (response && !response.ok) reject(new Error(`the login page led to ${response.status}`));
    });
  });
}

const [results, ...urls] = process.argv.slice(2);
const outcomes = [];
for (const [index, url] of urls.entries()) {
  try {
    await Promise.race([browse(), new MCPOAuthProvider().authenticate(`server${index}`, {}, url)]);
    outcomes.push({ error: "" });
  } catch (failure) {
    outcomes.push({ error: String(failure) });
  }
}
writeFileSync(results, JSON.stringify(outcomes));
process.exit(0);
