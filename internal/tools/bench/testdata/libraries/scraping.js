import { html } from "./samples.js";

const page = html(60);
export default () => ({
  links: [...page.matchAll(/<a\s[^>]*href="([^"]*)"[^>]*>(.*?)<\/a>/gi)].map((link) => [link[1], link[2]]),
  headings: page.match(/<h[1-6][^>]*>[\s\S]*?<\/h[1-6]>/g),
  words: page
    .replace(/<script[\s\S]*?<\/script>/gi, "")
    .replace(/<[^>]+>/g, " ")
    .replace(/&(amp|lt|gt);/g, (_, name) => ({ amp: "&", lt: "<", gt: ">" })[name])
    .replace(/\s+/g, " ")
    .split(/[.,:] /),
});
