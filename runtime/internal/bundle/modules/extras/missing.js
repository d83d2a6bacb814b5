// Puts a function that throws by name in the place of each missing one that the package calls.

const { unavailable } = require("../errors.js");

for (const [owner, name] of __extras.missing) {
  const isModule = owner.startsWith("node:");
  if (isModule) __extras.members[owner] ??= {};
  /** @type {any} */
  const global = owner.split(".").reduce((object, key) => Reflect.get(object ?? {}, key), globalThis);
  const target = isModule ? __extras.members[owner] : global;
  function refuse() {
    throw unavailable(owner === "globalThis" ? name : `${owner}.${name}`);
  }
  if (!(name in target)) Object.defineProperty(target, name, { value: refuse, writable: true, enumerable: isModule });
}
