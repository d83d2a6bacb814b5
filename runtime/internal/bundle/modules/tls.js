const withhold = require("./withheld.js");

const reason = "a plugin has no sockets: use fetch";

/** HTTP/2 libraries make one as they load, only to find a class inside it. */
class TLSSocket {
  _handle = { _parentWrap: { constructor: withhold("node:tls.TLSSocket", reason) } };
}
// Any use of a socket throws.
Object.setPrototypeOf(TLSSocket.prototype, withhold("node:tls.TLSSocket", reason, {}));

module.exports = withhold("node:tls", reason, { TLSSocket });
