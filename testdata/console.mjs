// Uses the operator's console in Chromium, as a person would.
//
//   node console.mjs CHROMIUM ADMIN_URL ADMIN_TOKEN TENANT_URL ARCHIVES [FOLDER FOR SCREENSHOTS]
//
// Run it in a folder that has playwright-core. ARCHIVES is a folder with first.tgz and second.tgz, two versions of a package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [executablePath, adminURL, adminToken, tenantURL, archives, screenshots] = process.argv.slice(2);
const { chromium } = createRequire(`${process.cwd()}/`)("playwright-core");

// No name resolves, so the browser can reach only the addresses that it is given.
const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath, args, timeout: 0 });
const page = await browser.newPage({ viewport: { width: 1180, height: 720 } });
page.setDefaultTimeout(120_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => request.url().startsWith(adminURL) || faults.push(`it loaded ${request.url()}`));

const sees = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).press("Enter");
const answer = (name) => press(name, page.getByRole("dialog"));
const type = (label, text) => page.getByLabel(label).fill(text);

async function open(link, heading = link) {
  await page.getByRole("link", { name: link, exact: true }).first().press("Enter");
  await page.getByRole("heading", { level: 1, name: heading }).waitFor();
}

// Each page must fit a narrow window, and hold none of the markup that a tenant wrote.
async function inspect(name) {
  assert.equal(await page.locator("main img, main script, main b").count(), 0, name);
  if (screenshots) await page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true });
  await page.setViewportSize({ width: 360, height: 720 });
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, `${name} is too wide`);
  if (screenshots) await page.screenshot({ path: `${screenshots}/${name}-narrow.png`, fullPage: true });
  await page.setViewportSize({ width: 1180, height: 720 });
  await page.emulateMedia({ colorScheme: "light" });
}

async function asTenant(token, method, route, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return (await fetch(`${tenantURL}/v1/${route}`, { method, headers, body })).status;
}

async function takeToken() {
  const token = await page.getByRole("dialog").getByLabel("Token").inputValue();
  await answer("Done");
  return token;
}

try {
  await page.goto(adminURL);
  await page.getByLabel("Admin token").waitFor();
  await page.keyboard.type("wrong\n");
  await sees("not this server's admin token");
  await inspect("sign-in");
  await type("Admin token", adminToken);
  await page.keyboard.press("Enter");
  await sees("none in this period");
  await inspect("overview-empty");
  const whenEmpty = { Reviews: "Nothing is waiting", Catalog: "is empty", "Audit log": "No record", Tenants: "no tenants yet" };
  for (const [link, text] of Object.entries(whenEmpty)) {
    await open(link);
    await sees(text);
  }
  await inspect("tenants-empty");

  await type("New tenant's name", "not a name");
  await press("Make tenant");
  await page.getByRole("alert").getByText("not a name").waitFor();
  await type("New tenant's name", "acme");
  await press("Make tenant");
  const token = await takeToken();
  await sees("Made acme.");
  await type("Requests a second", "500");
  await press("Save limits");
  await sees("Saved the limits.");
  assert.equal(await page.getByLabel("Requests a second").inputValue(), "500");

  assert.equal(await asTenant(token, "PUT", "plugins/wiki", readFileSync(`${archives}/first.tgz`)), 200);
  assert.equal(await asTenant(token, "POST", "call/wiki", '{"args": ["q"]}'), 200);
  await type("Policy, in JSON", '{"review": true}');
  await press("Save policy");
  await sees("Saved the policy.");
  assert.equal(await asTenant(token, "PUT", "plugins/wiki", readFileSync(`${archives}/second.tgz`)), 202);

  await open("Reviews");
  await inspect("reviews");
  await open("wiki", "Upload of wiki");
  await sees("send requests to api.example.com");
  await sees("it can send what it sees to anyone");
  await sees("<img src=x onerror=alert(1)>");
  await page.locator("ins").getByText("\\u{202e}").waitFor();
  await inspect("review");
  await press("Approve");
  await sees("Approved the upload of wiki.");

  // The new version runs, and is denied what it has not been granted.
  assert.equal(await asTenant(token, "POST", "call/wiki", '{"args": ["q"]}'), 403);
  await open("Audit log");
  await inspect("audit");
  await page.getByLabel("Tenant", { exact: true }).fill("nobody");
  await press("Filter");
  await page.getByRole("alert").getByText("nobody").waitFor();
  await page.getByLabel("Tenant", { exact: true }).fill("acme");
  await page.getByLabel("Denied only").press("Space");
  await press("Filter");
  await sees("GET https://api.example.com/");
  assert.equal(await page.locator("tbody tr").count(), 1);

  await open("Catalog");
  await type("Name", "wiki");
  await page.getByLabel("Its files").setInputFiles(`${archives}/second.tgz`);
  await press("Publish");
  await sees("send requests to api.example.com");
  await inspect("offer");
  await open("Catalog");
  await inspect("catalog");

  await open("Overview");
  await page.getByRole("img", { name: "Denials: at most 1 in an hour" }).waitFor();
  await inspect("overview");
  await open("Tenants");
  await inspect("tenants");
  await open("acme");
  await type("New token's label", "<b>agent</b>");
  await press("Make token");
  const agentToken = await takeToken();
  await sees("Made the token");
  await inspect("tenant");
  const agentRow = page.getByRole("row").filter({ hasText: "<b>agent</b>" });
  await press("Revoke", agentRow);
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await asTenant(agentToken, "GET", "plugins"), 200, "Enter must cancel");
  await press("Revoke", agentRow);
  await answer("Revoke");
  await sees("Revoked the token");
  assert.equal(await asTenant(agentToken, "GET", "plugins"), 401);

  await press("Delete tenant");
  await answer("Delete");
  await sees("Deleted acme.");
  for (let i = 100; i < 151; i++) {
    const headers = { authorization: `Bearer ${adminToken}`, "content-type": "application/json" };
    await fetch(`${adminURL}/admin/v1/tenants`, { method: "POST", headers, body: JSON.stringify({ name: `team-${i}` }) });
  }
  await page.reload();
  await open("Next page", "Tenants");
  await sees("team-150");
  assert.equal(await page.locator("tbody tr").count(), 1);

  await press("Sign out");
  await page.reload();
  await page.getByLabel("Admin token").waitFor();
  assert.deepEqual(faults, []);
  console.log("the console works");
} catch (error) {
  console.log(faults, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
