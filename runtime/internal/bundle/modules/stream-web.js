module.exports = {
  ...{ ReadableStream, ReadableStreamDefaultReader, ReadableStreamDefaultController, WritableStream },
  ...{ TransformStream, TextDecoderStream, TextEncoderStream },
  // Only a package that names these has them.
  CompressionStream: globalThis.CompressionStream,
  DecompressionStream: globalThis.DecompressionStream,
};
