// Lists and calls grotto's tools with the protocol's reference client: over stdio, or at a URL.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [where, url] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(
  where === "stdio"
    ? new StdioClientTransport({ command: "grotto", args: ["mcp"], env: process.env })
    : new StreamableHTTPClientTransport(new URL(where), { requestInit: { headers: { authorization: `Bearer ${process.env.GROTTO_API_TOKEN}` } } }),
);
const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), ["ask", "cache", "crawl", "fetch", "search"]);

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  const shown = JSON.parse(result.content[0].text);
  assert.deepEqual(result.structuredContent, result.isError ? undefined : shown);
  return shown;
}
assert.equal((await call("search", { query: "bats" })).results[0].title, "bats");
assert.match((await call("ask", { url, question: "how long does the dough rest" })).result, /30 minutes/);
assert.equal((await call("crawl", { url, max_depth: 0 })).pages[0].title, "Flatbread");
assert.equal((await call("cache", { query: "dough" })).results[0].url, url);
const start = await call("fetch", { url, max_chars: 100 });
assert.equal(start.links, undefined);
assert.match((await call("fetch", { url, offset: start.next_offset })).markdown, /^## The dough/);
assert.equal((await call("fetch", { url, section: "Cooking", include_links: true })).links.length, 1);
assert.equal((await call("fetch", { url: "file:///etc/passwd" })).error_reason, "invalid_input");
assert.equal((await call("search", {})).error_reason, "invalid_input");

// The client is told of a package's tool as it comes and goes.
const changes = new EventTarget();
client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes.dispatchEvent(new Event("change")));
async function toolsAfter(...command) {
  const told = once(changes, "change");
  execFileSync("grotto", ["plugin", ...command], { stdio: "pipe" });
  await told;
  return (await client.listTools()).tools.filter((tool) => tool.name.includes("_"));
}
const add = {
  description: "Adds two numbers",
  inputSchema: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
  outputSchema: { type: "object", properties: { sum: { type: "number" } }, required: ["sum"] },
  annotations: { readOnlyHint: true, idempotentHint: true },
};
mkdirSync("math", { recursive: true });
writeFileSync("math/main.js", `export const tools = { add: { ...${JSON.stringify(add)}, run: ({ a, b }) => ({ sum: a + b }) } };`);
assert.deepEqual(await toolsAfter("add", "math", "--yes"), [{ name: "math_add", ...add }]);
assert.deepEqual(await call("math_add", { a: 1, b: 2 }), { sum: 3 });
assert.match((await call("math_add", { a: 1 })).error, /"b" is missing/);
assert.deepEqual(await toolsAfter("remove", "math"), []);

// The plugin would wait for its whole time limit, and be recorded as a timeout.
const outcomes = () => execFileSync("grotto", ["audit", "--plugin", "slow"], { encoding: "utf8" });
const before = outcomes();
await assert.rejects(
  client.callTool({ name: "search", arguments: { query: "q", plugin: "slow" } }, undefined, { signal: AbortSignal.timeout(1000) }),
);
while (outcomes() === before) await new Promise((resolve) => setTimeout(resolve, 50));
assert.match(outcomes().slice(before.length), /canceled/);

await client.close();
console.log("ok");
