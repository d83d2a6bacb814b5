import { outcomes } from "./shared/attempts.js";

/** The heading of a stack, and the file and line of its first frames. */
const outline = ({ stack }, count = 1) => [stack.split("\n")[0], stack.match(/case\.js:\d+/g).slice(0, count)];

class QuayError extends Error {
  constructor(message) {
    super(message);
    Error.captureStackTrace(this, QuayError);
  }
}

function inner() {
  return new RangeError("lock is full");
}

function caught(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

export default () =>
  outcomes([
    () => outline(inner(), 2),
    () => outline(new QuayError("a")),
    () => outline(new Error()),
    () => outline(caught(() => JSON.parse("{")))[1],
    () => outline(caught(() => new URL("a")))[0].startsWith("TypeError"),
    () => Object.assign(new Error("a"), { stack: "mine" }).stack,
    () => [Object.keys(new Error("a")), Object.getOwnPropertyNames(new Error("a")).sort()],
    () => {
      const holder = { name: "Held", message: "a" };
      Error.captureStackTrace(holder);
      return outline(holder);
    },
    () => {
      const before = Error.prepareStackTrace;
      Error.prepareStackTrace = (_, sites) => typeof sites[0].getFileName();
      const { stack } = new Error("a");
      Error.prepareStackTrace = before;
      return [stack, outline(new Error("b"))];
    },
  ]);
