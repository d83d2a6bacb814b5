import MiniSearch from "minisearch";
import { records } from "./samples.js";

const documents = records(200);
export default () => {
  const index = new MiniSearch({ fields: ["title", "text"] });
  index.addAll(documents);
  return index.search("mountain engine").map((hit) => hit.id);
};
