/**
 * Returns a stack as Node writes one: the error's name and message, and then frames that name the package's own files.
 * @param {any} error @param {string} frames as the engine writes them
 */
export function fullStack(error, frames) {
  const heading = Error.prototype.toString.call(error);
  return `${heading}\n${__host("stack.locate", frames) ?? ""}`.trimEnd();
}

/** Returns an error's stack in that form, whichever form it has. @param {Error} error */
export function stackOf(error) {
  const stack = `${error.stack ?? ""}`;
  return stack === "" || stack.startsWith("    at ") ? fullStack(error, stack) : stack;
}

/**
 * Gives an error the frames of an earlier one, which was made while the stack still said who asked.
 * @template {Error} T @param {T} error @param {Error} origin
 */
export function withFramesOf(error, origin) {
  const frames = stackOf(origin).replace(/^.*/, "");
  const value = Error.prototype.toString.call(error) + frames;
  return Object.defineProperty(error, "stack", { value, writable: true, configurable: true });
}
