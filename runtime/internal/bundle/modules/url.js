const querystring = require("./querystring.js");

/** Node's older parser, which takes relative URLs too. @param {string} text @param {boolean} [parseQuery] */
function parse(text, parseQuery) {
  const url = URL.parse(text);
  const [, path, query, fragment] = /^([^?#]*)(\?[^#]*)?(#.*)?/s.exec(text) ?? [];
  const [pathname, search] = url ? [url.pathname, url.search] : [path, query ?? ""];
  return {
    protocol: url?.protocol ?? null,
    slashes: url?.href.startsWith(`${url.protocol}//`) || null,
    auth: url?.username ? decodeURIComponent(url.username + (url.password && `:${url.password}`)) : null,
    host: url?.host ?? null,
    port: url?.port || null,
    hostname: url?.hostname ?? null,
    hash: (url ? url.hash : fragment) || null,
    search: search || null,
    query: parseQuery ? querystring.parse(search.slice(1)) : search.slice(1) || null,
    pathname: pathname || null,
    path: pathname + search || null,
    href: url?.href ?? text,
  };
}

/** @param {any} url */
function format(url) {
  if (typeof url === "string" || url instanceof URL) return `${url}`;
  /** @param {string} mark @param {string} [part] */
  const after = (mark, part) => (!part || part.startsWith(mark) ? (part ?? "") : mark + part);
  const host = url.host ?? (url.hostname ?? "") + after(":", url.port && `${url.port}`);
  const query = url.search ?? (typeof url.query === "object" ? querystring.stringify(url.query) : "");
  const scheme = url.protocol?.replace(/:?$/, ":") ?? "";
  const slashes = url.slashes || (host && /^(https?|ftp|file|wss?):/.test(scheme)) ? "//" : "";
  const path = host ? after("/", url.pathname) : (url.pathname ?? "");
  return scheme + slashes + (url.auth ? `${url.auth}@` : "") + host + path + after("?", query) + after("#", url.hash);
}

module.exports = {
  URL,
  URLSearchParams,
  parse,
  format,
  /** @param {URL} url */
  urlToHttpOptions: (url) => ({
    ...{ protocol: url.protocol, hostname: url.hostname.replace(/^\[|\]$/g, ""), hash: url.hash, search: url.search },
    ...{ pathname: url.pathname, path: url.pathname + url.search, href: url.href },
    ...(url.port && { port: Number(url.port) }),
    ...((url.username || url.password) && { auth: decodeURIComponent(`${url.username}:${url.password}`) }),
  }),
  /** @param {string} from @param {string} to */
  resolve: (from, to) => new URL(to, new URL(from, "relative:///")).href.replace(/^relative:(\/\/(?=\/))?/, ""),
  domainToASCII: (/** @type {string} */ domain) => URL.parse(`http://${domain}`)?.hostname ?? "",
  fileURLToPath: (/** @type {string | URL} */ url) => decodeURIComponent(new URL(url).pathname),
  pathToFileURL: (/** @type {string} */ path) => new URL(path.replace(/[%?#]/g, encodeURIComponent), "file:///"),
};
