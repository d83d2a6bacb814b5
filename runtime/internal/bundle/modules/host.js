// "grotto:host" has the functions of the Go program that runs the package. Any name may be imported,
// so that a bundle is the same for every program. The host judges the name when it is called.

/** @param {string | symbol} name */
const isFunctionName = (name) => typeof name === "string" && !["then", "default", "__esModule", "toJSON"].includes(name);

/** @param {object} target @param {string | symbol} name */
const get = (target, name) => (isFunctionName(name) && !(name in target) ? __hostFunction(String(name)) : Reflect.get(target, name));

// A named import reads from a copy of the module, which keeps only its prototype.
module.exports = Object.create(new Proxy({}, { get }));
