// The inputs that the workloads share. They are the same on every run and under every engine.

const vocabulary = `the of and to in is that for it as with was on be by at this have from or one had not but what all
  were when we there can an your which their said if do will each about how up out them then she many some so these
  would other into has more her two like him see time could no make than first been its who now people my made over
  river mountain engine sandbox plugin request memory pattern library measure document section archive compile`.split(/\s+/);

/** Returns count words, which depend only on the seed. */
export function words(seed, count) {
  let state = seed + 1;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return vocabulary[state % vocabulary.length];
  };
  return Array.from({ length: count }, next).join(" ");
}

export const repeat = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export const records = (count) =>
  repeat(count, (i) => ({
    id: i,
    title: words(i, 5),
    url: `https://example.com/items/${i}`,
    price: (i * 37) / 4,
    inStock: i % 3 !== 0,
    tags: words(i + 7, 3).split(" "),
    text: words(i + 1000, 40),
  }));

export const markdown = (sections) =>
  repeat(
    sections,
    (i) => `## Section ${i}: ${words(i, 3)}

Some *${words(i + 1, 2)}* and **${words(i + 2, 2)}**, with a [link](https://example.com/${i}) and \`code\`. ${words(i + 3, 25)}.

- ${words(i + 4, 4)}
- ${words(i + 5, 6)}

\`\`\`js
const item = load(${i});
\`\`\`
`,
  ).join("\n");

export const html = (sections) =>
  repeat(
    sections,
    (i) => `<h2 id="s${i}">Section ${i}: ${words(i, 3)}</h2>
<p class="lead">Some <em>${words(i + 1, 2)}</em> &amp; <strong>${words(i + 2, 2)}</strong>, with a
<a href="https://example.com/${i}" rel="next">link</a> and <code>code</code>. ${words(i + 3, 25)}.</p>
<ul>
<li>${words(i + 4, 4)}</li>
<li>${words(i + 5, 6)}</li>
</ul>
<script>load(${i});</script>
`,
  ).join("");
