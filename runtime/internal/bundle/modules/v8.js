/** Clients read it as they load, to size their buffers. The call's real limit is the host's to enforce. */
const getHeapStatistics = () => ({ heap_size_limit: 2 ** 31 });

module.exports = require("./withheld.js")("node:v8", "grotto does not provide it", { getHeapStatistics });
