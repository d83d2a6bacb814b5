import pino from "pino";

export default function () {
  const lines = [];
  const logger = pino({ base: null, timestamp: false, redact: ["key"] }, { write: (line) => lines.push(line) });
  logger.child({ job: 1 }).warn({ key: "a", n: 2 }, "found %d", 3);
  logger.debug("hidden");
  logger.error(new RangeError("no"));
  const { err, msg } = JSON.parse(lines.pop());
  // These write to standard error, which is not compared.
  pino(pino.destination(2)).info("a line of the log");
  return [lines, err.type, err.stack.split("\n")[0], msg, pino().level];
}
