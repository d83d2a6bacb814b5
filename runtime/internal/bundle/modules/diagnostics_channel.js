/** @type {Map<string | symbol, Channel>} */
const channels = new Map();

class Channel {
  /** @type {Function[]} */
  #subscribers = [];

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0;
  }

  /** @param {Function} subscriber */
  subscribe(subscriber) {
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Function} subscriber */
  unsubscribe(subscriber) {
    const wasThere = this.#subscribers.includes(subscriber);
    this.#subscribers = this.#subscribers.filter((other) => other !== subscriber);
    return wasThere;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) subscriber(message, this.name);
  }

  /** @param {unknown} message @param {Function} work @param {unknown} [self] @param {unknown[]} args */
  runStores(message, work, self, ...args) {
    this.publish(message);
    return work.apply(self, args);
  }
}

/** @param {string | symbol} name */
function channel(name) {
  const found = channels.get(name) ?? new Channel(name);
  channels.set(name, found);
  return found;
}

const stages = ["start", "end", "asyncStart", "asyncEnd", "error"];

/** @param {string} name */
function tracingChannel(name) {
  const parts = Object.fromEntries(stages.map((stage) => [stage, channel(`tracing:${name}:${stage}`)]));

  /** @param {Function} work @param {any} context @param {unknown} [self] @param {unknown[]} args */
  function traceSync(work, context = {}, self = undefined, ...args) {
    try {
      context.result = parts.start.runStores(context, work, self, ...args);
      return context.result;
    } catch (error) {
      parts.error.publish(Object.assign(context, { error }));
      throw error;
    } finally {
      parts.end.publish(context);
    }
  }

  /** @param {Function} work @param {any} context @param {unknown[]} rest */
  async function tracePromise(work, context = {}, ...rest) {
    const promise = traceSync(work, context, ...rest);
    try {
      context.result = await promise;
      return context.result;
    } catch (error) {
      parts.error.publish(Object.assign(context, { error }));
      throw error;
    } finally {
      parts.asyncStart.publish(context);
      parts.asyncEnd.publish(context);
    }
  }

  /** @param {"subscribe" | "unsubscribe"} method */
  const forEachStage = (method) => (/** @type {Record<string, Function>} */ handlers) => {
    for (const stage of stages) if (handlers[stage]) parts[stage][method](handlers[stage]);
  };

  return {
    ...{ ...parts, traceSync, tracePromise },
    subscribe: forEachStage("subscribe"),
    unsubscribe: forEachStage("unsubscribe"),
    get hasSubscribers() {
      return stages.some((stage) => parts[stage].hasSubscribers);
    },
  };
}

module.exports = {
  ...{ Channel, channel, tracingChannel },
  hasSubscribers: (/** @type {string} */ name) => channel(name).hasSubscribers,
  /** @param {string} name @param {Function} subscriber */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  /** @param {string} name @param {Function} subscriber */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
};
