import { inspect } from "../console/inspect.js";
import { hostCauses } from "./host.js";

const maxCauses = 8;

/** Ends the call with what was thrown. @param {any} thrown */
export function fail(thrown) {
  let message = "a value that cannot be shown was thrown";
  let stack = "";
  let hostCause = 0;
  try {
    if (thrown instanceof Error) {
      message = `${thrown.name}: ${thrown.message}`;
      // Only the frames, since a long message would crowd them out.
      stack = `${thrown.stack ?? ""}`.match(/^ {4}at .*/gm)?.join("\n") ?? "";
      /** @type {any} */
      let error = thrown;
      for (let depth = 0; depth < maxCauses && error instanceof Error; depth++, error = error.cause) {
        hostCause ||= hostCauses.get(error) ?? 0;
        if (!message.includes(error.message)) message += `: ${error.message}`;
      }
    } else {
      message = `it threw ${inspect(thrown)}, which is not an Error`;
    }
  } catch {
    // A getter or a proxy threw in turn.
  }
  __bareHost("loop.throw", message, stack, hostCause);
}

/** Runs a callback that nothing awaits. As in Node, what it throws is fatal. @param {() => void} callback */
export function runUncaught(callback) {
  try {
    callback();
  } catch (error) {
    fail(error);
  }
}
