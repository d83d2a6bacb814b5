/** @type {Grotto.Plugin} */
export const SilbylPlugin = {
  name: "PLUGIN_NAME",
  type: "ask",
  fn(content, question) {
    const words = question.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
    const lines = content.split("\n").filter((line) => words.some((word) => line.toLowerCase().includes(word)));
    return lines.join("\n") || "The page does not say.";
  },
};
