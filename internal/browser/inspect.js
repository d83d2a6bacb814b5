/**
 * Describes the page. It runs in a world of its own, so the page's scripts cannot change what it calls.
 * @param {number} maxChars The most HTML to return. With 0, the page is left as it is, and none is made.
 */
// biome-ignore lint/correctness/noUnusedVariables: tab.go calls it.
function inspect(maxChars) {
  /** @type {ShadowRoot[]} */
  const shadowRoots = [];
  /** @param {Document | ShadowRoot} root */
  const findShadowRoots = (root) => {
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot) {
        shadowRoots.push(shadowRoot);
        findShadowRoots(shadowRoot);
      }
    }
  };
  findShadowRoots(document);

  // biome-ignore lint/performance/useDomNodeTextContent: Only the text that shows tells whether a page is blank.
  const text = [document.body?.innerText ?? "", ...shadowRoots.map((root) => root.textContent)].join("").trim();
  let textHash = 0;
  for (let i = 0; i < text.length; i++) textHash = (Math.imul(textHash, 31) + text.charCodeAt(i)) | 0;
  const isBlank = text === "" || (text.length < 200 && /\b(loading|please wait)\b/i.test(text));
  const sight = { url: location.href, isLoaded: document.readyState === "complete", isBlank, textHash };
  if (maxChars === 0 || !document.documentElement) return sight;

  // Scripts have run, so what the page says to a browser without them is no part of it.
  for (const element of document.querySelectorAll("noscript")) element.remove();
  const root = document.documentElement;
  const startTag = /** @type {Element} */ (root.cloneNode()).outerHTML.replace(/<\/html>$/, "");
  const html = `<!DOCTYPE html>${startTag}${root.getHTML?.({ shadowRoots }) ?? root.innerHTML}`;
  return { ...sight, htmlChars: html.length, html: html.length > maxChars ? "" : html };
}
