import { XMLParser } from "fast-xml-parser";
import { records } from "./samples.js";

const item = (r) => `<item id="${r.id}"><title>${r.title}</title><link>${r.url}</link><price>${r.price}</price><text>${r.text}</text></item>`;
const text = `<?xml version="1.0"?><feed>${records(200).map(item).join("\n")}</feed>`;
export default () => new XMLParser({ ignoreAttributes: false }).parse(text);
