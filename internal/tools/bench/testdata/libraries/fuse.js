import Fuse from "fuse.js";
import { records } from "./samples.js";

const documents = records(200);
export default () => new Fuse(documents, { keys: ["title"] }).search("mountian").map((hit) => hit.refIndex);
