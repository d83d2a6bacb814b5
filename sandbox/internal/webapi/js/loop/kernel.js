// The one function through which the host enters. The events are those of loop.go.

import { withFramesOf } from "../stack.js";
import { fail } from "./fail.js";
import { pending, toError } from "./host.js";
import { runTimer, startClock } from "./timers.js";

/** @param {unknown} result */
const finish = (result) => __bareHost("loop.return", result);

/** @param {number} event @param {any} a @param {any} b @param {any} c @param {any} d @param {any} e */
export function kernel(event, a, b, c, d, e) {
  try {
    if (event === 0) {
      startClock();
      __main(a, b, c, d, e).then(finish, fail);
    } else if (event === 1 || event === 2) {
      const promise = pending.get(a);
      pending.delete(a);
      if (event === 1) promise?.resolve(b);
      else promise?.reject(withFramesOf(toError(b), promise.origin));
    } else if (event === 3) {
      runTimer();
    } else {
      fail(a);
    }
  } catch (error) {
    fail(error);
  }
}
