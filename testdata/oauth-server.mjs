// A real OAuth server, with an API that takes its tokens. Usage: node oauth-server.mjs NPM_DIR HOST:PORT PUBLIC_KEY_FILE
// It prints a line for each token that it gives, and for each request for one that it refuses.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [npm, address, keyFile] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(createRequire(`${npm}/`).resolve("oidc-provider")));
const machine = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [], scope: "read" };
const provider = new Provider(`http://${address}`, {
  scopes: ["openid", "offline_access", "read", "admin"],
  features: { clientCredentials: { enabled: true } },
  // A user's token ends at once, so that each command has to refresh it.
  ttl: { AccessToken: 2, ClientCredentials: 600 },
  rotateRefreshToken: true,
  pkce: { required: () => true },
  clients: [
    { ...machine, client_id: "machine", client_secret: "hush: a/secret+with%marks" },
    {
      ...machine,
      client_id: "signer",
      token_endpoint_auth_method: "private_key_jwt",
      jwks: { keys: [createPublicKey(readFileSync(keyFile)).export({ format: "jwk" })] },
    },
    {
      client_id: "desktop",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://127.0.0.1/callback"],
    },
  ],
});
provider.on("grant.success", (ctx) => console.log("gave", ctx.oidc.params.grant_type, ctx.body.access_token, ctx.body.refresh_token ?? ""));
provider.on("grant.error", (_, error) => console.log("refused", error.error, error.error_detail));

const oauth = provider.callback();
const [hostname, port] = address.split(":");
createServer(async (request, response) => {
  if (request.url !== "/api/me") return oauth(request, response);
  const value = request.headers.authorization?.replace("Bearer ", "");
  // However slow the machine is, a token counts here if the server ever gave it.
  const token = (await provider.ClientCredentials.find(value)) ?? (await provider.AccessToken.find(value, { ignoreExpiration: true }));
  response.writeHead(token ? 200 : 401).end(token ? `${token.accountId ?? token.clientId} sent ${value}` : "refused");
}).listen(port, hostname);
