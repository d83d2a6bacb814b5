import { hostCauses } from "../loop/host.js";
import { withFramesOf } from "../stack.js";
import { ReadableStream } from "../streams/readable.js";

let lastId = 0;

/** One exchange with the host: a request, and the body of its response. */
export class Download {
  #id = ++lastId;
  #signal;

  /** @param {import("../abort.js").AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
    signal.addEventListener("abort", this.close);
  }

  close = () => {
    this.#signal.removeEventListener("abort", this.close);
    __host("fetch.close", this.#id);
  };

  /** @param {string} name @param {unknown[]} args */
  async #step(name, ...args) {
    try {
      this.#signal.throwIfAborted();
      const result = await __host(name, this.#id, ...args);
      this.#signal.throwIfAborted();
      return result;
    } catch (/** @type {any} */ cause) {
      this.close();
      this.#signal.throwIfAborted();
      if (!hostCauses.has(cause)) throw cause;
      throw withFramesOf(new TypeError(`fetch failed: ${cause.message}`, { cause }), this.#origin);
    }
  }

  /** Says who made the request, which a later turn of the event loop cannot. */
  #origin = new Error();

  /** @param {object} head @param {string | Uint8Array} body */
  send(head, body) {
    return this.#step("fetch.send", head, body);
  }

  async rest() {
    const bytes = new Uint8Array(await this.#step("fetch.rest"));
    this.close();
    return bytes;
  }

  stream() {
    return new ReadableStream({
      type: "bytes",
      cancel: this.close,
      /** @param {ReadableStreamDefaultController} controller */
      pull: async (controller) => {
        const chunk = await this.#step("fetch.read");
        if (chunk) return controller.enqueue(new Uint8Array(chunk));
        this.close();
        controller.close();
      },
    });
  }
}
