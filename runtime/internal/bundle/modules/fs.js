// A plugin has no files. Loggers write to the descriptors of standard output and error, which do work.

const process = require("node:process");
const { withCallback } = require("./errors.js");
const withhold = require("./withheld.js");

const reason = "a plugin has no files";

/** @param {number} descriptor @param {any} data */
function writeSync(descriptor, data) {
  if (descriptor !== 1 && descriptor !== 2) withhold("node:fs.write", reason)();
  (descriptor === 1 ? process.stdout : process.stderr).write(data);
  return Buffer.byteLength(data);
}

module.exports = withhold("node:fs", reason, { writeSync, write: withCallback(writeSync) });
