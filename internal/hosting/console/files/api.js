// The operator's API. The token is kept only as long as the browser's tab.

const tokenKey = "grotto admin token";

export const isSignedIn = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} token */
export const signIn = (token) => sessionStorage.setItem(tokenKey, token);

export const signOut = () => sessionStorage.removeItem(tokenKey);

/**
 * Fills in a path, with each value as one segment.
 * @param {TemplateStringsArray} parts
 * @param {string[]} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * Returns a query string of the values that are not empty.
 * @param {Record<string, string | number | undefined>} values
 */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}` : "";
}

/**
 * Sends a request, and throws the server's own words if it is refused.
 * @param {string} method
 * @param {string} route What follows /admin/v1/.
 * @param {object} [body] A Blob is sent as an archive, and anything else as JSON.
 */
export async function send(method, route, body) {
  const isArchive = body instanceof Blob;
  const headers = {
    authorization: `Bearer ${sessionStorage.getItem(tokenKey)}`,
    "content-type": isArchive ? "application/gzip" : "application/json",
    "x-grotto-actor": "console",
  };
  const response = await fetch(`admin/v1/${route}`, { method, headers, body: isArchive ? body : JSON.stringify(body) }).catch((cause) => {
    throw new Error("The server cannot be reached.", { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) {
    signOut();
    throw new Error("That is not this server's admin token.");
  }
  const failure = await response.json().catch(() => ({ error: `The server answered with status ${response.status}.` }));
  throw new Error([failure.error, failure.hint].filter(Boolean).join("\n"));
}

/**
 * Is send, for a reply in JSON.
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export const api = async (method, route, body) => (await send(method, route, body)).json();
