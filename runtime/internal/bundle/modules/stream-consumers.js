const bytesOf = require("./bytes.js");

/** @param {AsyncIterable<unknown>} stream */
async function buffer(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(bytesOf(chunk));
  return Buffer.concat(chunks);
}

/** @param {AsyncIterable<unknown>} stream */
const text = async (stream) => new TextDecoder().decode(await buffer(stream));

/** @type {Record<string, (stream: AsyncIterable<unknown>) => Promise<unknown>>} */
module.exports = {
  buffer,
  text,
  json: async (stream) => JSON.parse(await text(stream)),
  arrayBuffer: async (stream) => new Uint8Array(await buffer(stream)).buffer,
  blob: async (stream) => new Blob([await buffer(stream)]),
};
