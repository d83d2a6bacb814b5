import { once } from "node:events";
import { Duplex, finished, PassThrough, Readable, Transform, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { outcomes } from "./shared/attempts.js";

function events(stream, names) {
  const seen = [];
  for (const name of names) stream.on(name, (value) => seen.push(`${name} ${value ?? ""}`));
  return new Promise((resolve) => stream.on("close", () => resolve(seen)));
}

const upper = () => new Transform({ transform: (chunk, _, done) => done(null, `${chunk}`.toUpperCase()), flush: (done) => done(null, "!") });

export default () =>
  outcomes([
    () => events(Readable.from(["a", "b"]), ["data", "end"]),
    () => events(new PassThrough().end("a"), ["data", "end"]),
    () => events(new PassThrough().destroy(new Error("no")), ["data", "end", "error"]),
    () => events(new Writable({ write: (_, __, done) => done(new Error("no")) }).end("a"), ["finish", "error"]),
    async () => (await Readable.from(["a", "b"]).pipe(upper()).setEncoding("utf8").toArray()).join(""),
    () =>
      Readable.from([1, 2, 3])
        .filter((n) => n > 1)
        .map((n) => 2 * n)
        .toArray(),
    async () => {
      const stream = new PassThrough().end("abcde");
      await once(stream, "readable");
      const first = stream.read(2);
      stream.unshift("x");
      return [`${first}`, `${stream.read(3)}`, `${stream.read()}`, stream.read()];
    },
    async () => {
      let produced = 0;
      let consumed = 0;
      let lead = 0;
      const source = new Readable({ objectMode: true, highWaterMark: 2, read: () => source.push(produced < 50 ? produced++ : null) });
      function write(_chunk, _encoding, done) {
        lead = Math.max(lead, produced - ++consumed);
        setImmediate(done);
      }
      await pipeline(source, new Writable({ objectMode: true, highWaterMark: 2, write }));
      return [consumed, lead < 8, source.destroyed];
    },
    () => {
      async function* twice(source) {
        for await (const chunk of source) yield `${chunk}${chunk}`;
      }
      return pipeline(["a", "b"], twice, upper(), async (source) => Buffer.concat(await Readable.from(source).toArray()).toString());
    },
    async () => {
      const sink = new PassThrough();
      const failing = new Transform({ transform: (_, __, done) => done(new RangeError("no")) });
      return [await pipeline(Readable.from(["a"]), failing, sink).catch((error) => error.name), sink.destroyed];
    },
    () => pipeline(new PassThrough(), new PassThrough(), { signal: AbortSignal.timeout(1) }),
    () => new Promise((resolve) => finished(new PassThrough().destroy(), (error) => resolve(error.code))),
    () =>
      new Promise((resolve) =>
        new PassThrough()
          .on("error", (error) => resolve(error.code))
          .end()
          .write("a"),
      ),
    async () => {
      const batches = [];
      const sink = new Writable({ writev: (writes, done) => done(void batches.push(writes.length)) });
      sink.cork();
      for (const chunk of "abc") sink.write(chunk);
      await once(sink.end(), "finish");
      return [batches, sink.writableFinished, new Duplex() instanceof Writable];
    },
    () => new Response(Readable.toWeb(Readable.fromWeb(new Blob(["é"]).stream()))).text(),
  ]);
