import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { outcomes } from "./shared/attempts.js";

const message = "the tide is at the north quay, é. ".repeat(3000);
/** What Node made of "north quay". */
const fromNode = Buffer.from("H4sIAAAAAAAAA8vLLyrJUCgsTawEABoszKgKAAAA", "base64");

const through = (format) => async () => {
  const packed = await new Response(new Blob([message]).stream().pipeThrough(new CompressionStream(format))).blob();
  const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream(format)));
  return [packed.size < 2000, (await unpacked.text()) === message];
};

export default () =>
  outcomes([
    ...["gzip", "deflate", "deflate-raw"].map(through),
    () => `${zlib.gunzipSync(Buffer.concat([fromNode, fromNode, Buffer.alloc(3)]))}`,
    () => [zlib.unzipSync(zlib.deflateSync("a")), zlib.inflateRawSync(zlib.deflateRawSync("", { level: 9 }))],
    async () => `${await promisify(zlib.gunzip)(await promisify(zlib.gzip)(message))}` === message,
    async () => (await text(Readable.from([message]).pipe(zlib.createGzip()).pipe(zlib.createUnzip()))) === message,
    () => zlib.crc32("quay", zlib.crc32("north ")),
    () => zlib.gunzipSync(fromNode.subarray(0, 15)),
    () => zlib.gunzipSync(Buffer.from("not compressed at all")),
    () => zlib.gunzipSync(zlib.gzipSync(message), { maxOutputLength: 100 }),
    () => text(Readable.from(["not compressed at all"]).pipe(zlib.createInflate())),
  ]);
