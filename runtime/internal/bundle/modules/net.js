/** @param {string} text */
const isIPv4 = (text) => /^\d+(\.\d+){3}$/.test(text) && URL.parse(`http://${text}`)?.hostname === text;

/** @param {string} text */
const isIPv6 = (text) => /^[\da-f:.]+(%[\w.:-]+)?$/i.test(text) && URL.canParse(`http://[${text.split("%")[0]}]`);

/** @param {string} text */
function isIP(text) {
  if (isIPv4(text)) return 4;
  return isIPv6(text) ? 6 : 0;
}

module.exports = require("./withheld.js")("node:net", "a plugin has no sockets: use fetch", { isIP, isIPv4, isIPv6 });
