const { coded, refuse } = require("../errors.js");
const { define, setUp } = require("./base.js");
const { Readable, addReadableSide, schedule } = require("./readable.js");
const { addWritableSide, advance, writableMethods, writableGetters } = require("./writable.js");

const Duplex = define(
  Readable,
  function Duplex(options) {
    if (!(this instanceof Duplex)) return Reflect.construct(Duplex, [options]);
    addReadableSide(this, options);
    addWritableSide(this, options);
    Object.assign(this, { allowHalfOpen: options?.allowHalfOpen !== false });
    setUp(this, options, () => {
      schedule(this);
      advance(this);
    });
  },
  writableMethods,
  writableGetters,
);

refuse(Duplex, "node:stream.Duplex", "from fromWeb toWeb");

/** Ends the readable side once all has been written. @this {any} */
function flush() {
  if (!this._flush) return void this.push(null);
  this._flush((/** @type {unknown} */ error, /** @type {unknown} */ chunk) => {
    if (error) return void this.destroy(error);
    if (chunk !== undefined && chunk !== null) this.push(chunk);
    this.push(null);
  });
}

const Transform = define(
  Duplex,
  function Transform(options) {
    if (!(this instanceof Transform)) return Reflect.construct(Transform, [options]);
    Duplex.call(this, options);
    Duplex.prototype.on.call(this, "prefinish", flush);
  },
  {
    _transform() {
      throw coded("ERR_METHOD_NOT_IMPLEMENTED", "The _transform() method is not implemented");
    },
    _write(chunk, encoding, done) {
      const state = this._readableState;
      this._transform(chunk, encoding, (/** @type {unknown} */ error, /** @type {unknown} */ result) => {
        if (error) return done(error);
        if (result !== undefined && result !== null) this.push(result);
        if (this._writableState.ended || state.length < state.highWaterMark || state.reading) done();
        else state.resumeWriting = done;
      });
    },
    _read() {
      const { resumeWriting } = this._readableState;
      this._readableState.resumeWriting = undefined;
      resumeWriting?.();
    },
  },
);

const PassThrough = define(
  Transform,
  function PassThrough(options) {
    if (!(this instanceof PassThrough)) return Reflect.construct(PassThrough, [options]);
    Transform.call(this, options);
  },
  { _transform: (chunk, _, done) => done(null, chunk) },
);

module.exports = { Duplex, Transform, PassThrough };
