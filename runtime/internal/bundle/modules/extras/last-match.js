// RegExp.$1 and its kin, which QuickJS lacks. It slows every match, so only a bundle that names one has it.
{
  const { exec } = RegExp.prototype;
  /** @type {RegExpExecArray} */
  let last = /** @type {any} */ (Object.assign([""], { index: 0, input: "" }));
  /** Every other way to match calls this. @this {RegExp} @param {string} text */
  RegExp.prototype.exec = function (text) {
    const found = exec.call(this, text);
    // The caller may change its own.
    if (found) last = /** @type {any} */ (Object.assign([...found], { index: found.index, input: found.input }));
    return found;
  };
  /** @type {Record<string, () => string>} */
  const getters = {
    lastMatch: () => last[0],
    leftContext: () => last.input.slice(0, last.index),
    rightContext: () => last.input.slice(last.index + last[0].length),
  };
  for (let group = 1; group <= 9; group++) getters[`$${group}`] = () => last[group] ?? "";
  for (const [name, get] of Object.entries(getters)) Object.defineProperty(RegExp, name, { get, configurable: true });
}
