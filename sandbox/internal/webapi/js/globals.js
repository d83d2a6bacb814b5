// The prelude's entry: it names the globals.

import { AbortController, AbortSignal } from "./abort.js";
import { Buffer } from "./buffer.js";
import { structuredClone } from "./clone.js";
import { console, newConsole } from "./console/console.js";
import { format } from "./console/format.js";
import { inspect } from "./console/inspect.js";
import { crypto } from "./crypto.js";
import { atob, btoa, TextDecoder, TextEncoder } from "./encoding.js";
import { DOMException } from "./errors.js";
import { CustomEvent, Event, EventTarget } from "./events.js";
import { Blob, File } from "./fetch/blob.js";
import { fetch, send } from "./fetch/fetch.js";
import { FormData } from "./fetch/form-data.js";
import { Headers } from "./fetch/headers.js";
import { Request } from "./fetch/request.js";
import { Response } from "./fetch/response.js";
import { intl } from "./intl/intl.js";
import { callHost } from "./loop/host.js";
import { performance, timers } from "./loop/timers.js";
import { process } from "./process.js";
import { URLSearchParams } from "./search-params.js";
import { fullStack } from "./stack.js";
import { ReadableStream, ReadableStreamDefaultController, ReadableStreamDefaultReader } from "./streams/readable.js";
import { TextDecoderStream, TextEncoderStream, TransformStream } from "./streams/transform.js";
import { WritableStream } from "./streams/writable.js";
import { URL } from "./url.js";

export { kernel } from "./loop/kernel.js";

const classes = {
  ...{ AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget },
  ...{ Blob, File, FormData, Headers, Request, Response, URL, URLSearchParams, TextDecoder, TextEncoder },
  ...{ ReadableStream, ReadableStreamDefaultController, ReadableStreamDefaultReader, WritableStream },
  ...{ TransformStream, TextDecoderStream, TextEncoderStream },
};

const others = {
  ...{ atob, btoa, Buffer, console, crypto, fetch, Intl: intl, performance, process, structuredClone, ...timers },
  ...{ global: globalThis, self: globalThis, navigator: { userAgent: "grotto", language: "en-US" }, __host: callHost },
  // For the modules that the bundler adds.
  [Symbol.for("grotto.internal")]: { format, inspect, newConsole, send, fullStack },
};

for (const name of ["std", "os", "bjson", "print", "scriptArgs", "gc"]) Reflect.deleteProperty(globalThis, name);

for (const [name, kind] of Object.entries(classes)) {
  // Minifying lost the names, and libraries tell these classes apart by their tags.
  Object.defineProperty(kind, "name", { value: name });
  Object.defineProperty(kind.prototype, Symbol.toStringTag, { value: name, configurable: true });
}
for (const all of [classes, others]) {
  for (const name of Reflect.ownKeys(all)) {
    Object.defineProperty(globalThis, name, { value: Reflect.get(all, name), writable: true, configurable: true });
  }
}
for (const name of ["dispose", "asyncDispose"]) {
  if (!(name in Symbol)) Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });
}
// Deep enough that a plugin's own frame is in the stack of an error that we throw for it.
Reflect.set(Error, "stackTraceLimit", 20);
