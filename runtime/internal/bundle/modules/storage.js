// "grotto:storage" keeps JSON from one call to the next. Values cross to the host as text, in which "" is no value.

const maxBackoffMs = 250;

/** @param {unknown} key */
function checked(key) {
  if (typeof key !== "string") throw new TypeError(`a key of storage must be a string, not ${typeof key}`);
  // The host would replace a lone surrogate, and two keys would become one.
  if (!key.isWellFormed()) throw new TypeError("a key of storage may not hold half of a surrogate pair");
  return key;
}

/** @param {unknown} value */
function encode(value) {
  if (value instanceof Promise) throw new TypeError("a promise cannot be stored: await it first");
  const text = JSON.stringify(value, refuseLoss);
  if (text === undefined) throw new TypeError(`a stored value must be JSON, and ${typeof value} is not. To remove a key, use delete`);
  return text;
}

/** Fails for what JSON would write as {}, and so lose. @param {string} _key @param {unknown} value */
function refuseLoss(_key, value) {
  if (value instanceof Map || value instanceof Set || value instanceof ArrayBuffer) {
    throw new TypeError(`a stored value must be JSON, and cannot hold a ${value.constructor.name}`);
  }
  return value;
}

/** @param {string} text */
const decode = (text) => (text === "" ? undefined : JSON.parse(text));

/** Returns the digits of the time to live, or "" for none. @param {{ ttlMs?: number }} [options] */
function ttlOf(options = {}) {
  const unknown = typeof options === "object" ? Object.keys(options).find((name) => name !== "ttlMs") : options;
  if (unknown !== undefined) throw new TypeError(`storage takes the options { ttlMs }, and not ${String(unknown)}`);
  const { ttlMs } = options;
  if (ttlMs === undefined || ttlMs === Number.POSITIVE_INFINITY) return "";
  if (typeof ttlMs !== "number" || !(ttlMs > 0)) throw new RangeError(`ttlMs must be a number above 0, not ${String(ttlMs)}`);
  return String(Math.min(Math.ceil(ttlMs), Number.MAX_SAFE_INTEGER));
}

/** Writes only if no one else has changed the key meanwhile, and otherwise starts again.
 * @param {string} key @param {(value: any) => unknown} change @param {string} ttl */
async function updateUntilWritten(key, change, ttl) {
  for (let backoffMs = 2; ; backoffMs = Math.min(2 * backoffMs, maxBackoffMs)) {
    const before = await __host("storage.get", key);
    const value = await change(decode(before));
    const after = value === undefined ? "" : encode(value);
    if (await __host("storage.write", key, after, ttl, before)) return decode(after);
    await new Promise((resume) => setTimeout(resume, Math.random() * backoffMs));
  }
}

/** The latest update of each key, which the next awaits so that one call does not race itself.
 * @type {Map<string, Promise<unknown>>} */
const latestUpdates = new Map();

export const storage = Object.freeze({
  /** @param {string} key */
  get: async (key) => decode(await __host("storage.get", checked(key))),

  /** @param {string} key @param {unknown} value @param {{ ttlMs?: number }} [options] */
  async set(key, value, options) {
    await __host("storage.write", checked(key), encode(value), ttlOf(options));
  },

  /** @param {string} key */
  async delete(key) {
    await __host("storage.write", checked(key), "", "");
  },

  list: async (prefix = "") => JSON.parse(await __host("storage.list", checked(prefix))),

  /** @param {string} key @param {(value: any) => unknown} change @param {{ ttlMs?: number }} [options] */
  async update(key, change, options) {
    if (typeof change !== "function") throw new TypeError("update takes a function, which is given the value and returns the new one");
    const ttl = ttlOf(options);
    const run = () => updateUntilWritten(key, change, ttl);
    const update = latestUpdates.get(checked(key))?.then(run, run) ?? run();
    latestUpdates.set(key, update);
    return update;
  },
});
