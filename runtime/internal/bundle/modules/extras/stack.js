// Gives error.stack the form that it has in Node: the name, the message, and the package's own files and lines.
// It slows the making of each error, so only a package that reads a stack has it.

const { fullStack } = Reflect.get(globalThis, Symbol.for("grotto.internal"));
const capture = Reflect.get(Error, "captureStackTrace");

/** What the package has set Error.prepareStackTrace to. @type {any} */
let custom;
let isCapturing = false;

/** @param {any} site */
function frameOf(site) {
  const place = site.isNative() ? "native" : `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`;
  return `    at ${site.getFunctionName() || "<anonymous>"} (${place})\n`;
}

/** @param {object} error @param {unknown} value */
function setStack(error, value) {
  Reflect.defineProperty(error, "stack", { value, writable: true, configurable: true });
  return value;
}

/** The engine calls this for each new error, and for whatever else is thrown. @param {any} error @param {any[]} sites */
function prepare(error, sites) {
  if (typeof custom === "function") return custom(error, sites);
  const describe = () => fullStack(error, sites.map(frameOf).join(""));
  if (isCapturing) return describe();
  if (!(error instanceof Error) || Object.hasOwn(error, "stack")) return undefined;
  // Most stacks are never read, so the text is made on demand. The engine leaves a stack that is already there.
  Reflect.defineProperty(error, "stack", {
    configurable: true,
    get: () => setStack(error, describe()),
    set(value) {
      setStack(this, value);
    },
  });
  return undefined;
}

Reflect.set(Error, "prepareStackTrace", prepare);
Object.defineProperty(Error, "prepareStackTrace", {
  configurable: true,
  get: () => custom,
  set(value) {
    custom = value;
  },
});

/** @param {object} target @param {Function} [above] the function above whose call the frames are left out */
function captureStackTrace(target, above) {
  isCapturing = true;
  try {
    capture(target, above ?? captureStackTrace);
  } finally {
    isCapturing = false;
  }
}
Reflect.set(Error, "captureStackTrace", captureStackTrace);
