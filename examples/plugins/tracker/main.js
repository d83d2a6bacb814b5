// Tools for GitHub's issue tracker. The token is a secret: this code sees only a placeholder for it.

/** @param {string} path @param {object} [body] With one, the request is a POST. */
async function github(path, body) {
  const response = await fetch(`https://api.github.com${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${process.env.GITHUB_TOKEN}`, accept: "application/vnd.github+json" },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`GitHub answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
  return response.json();
}

/** @param {any} issue */
const summarize = (issue) => ({ number: issue.number, title: issue.title, state: issue.state, url: issue.html_url });

const repo = { type: "string", pattern: "^[\\w-]+/[\\w.-]*[\\w-]$", description: "The repository, as owner/name" };

/** @type {Grotto.Tools} */
export const tools = {
  find_issues: {
    description: "Finds up to 20 issues of a repository by their words",
    inputSchema: { type: "object", properties: { repo, words: { type: "string" } }, required: ["repo", "words"] },
    annotations: { readOnlyHint: true },
    async run({ repo, words }) {
      const found = await github(`/search/issues?per_page=20&q=${encodeURIComponent(`repo:${repo} is:issue ${words}`)}`);
      return { total: found.total_count, issues: found.items.map(summarize) };
    },
  },

  read_issue: {
    description: "Reads an issue, with its first 100 comments",
    inputSchema: { type: "object", properties: { repo, number: { type: "integer", minimum: 1 } }, required: ["repo", "number"] },
    annotations: { readOnlyHint: true },
    async run({ repo, number }) {
      const path = `/repos/${repo}/issues/${number}`;
      const [issue, comments] = await Promise.all([github(path), github(`${path}/comments?per_page=100`)]);
      return {
        ...summarize(issue),
        body: issue.body ?? "",
        comments: comments.map((/** @type {any} */ comment) => ({ author: comment.user?.login, body: comment.body })),
      };
    },
  },

  open_issue: {
    description: "Opens an issue in a repository",
    inputSchema: {
      type: "object",
      properties: { repo, title: { type: "string", minLength: 1 }, body: { type: "string", description: "Markdown" } },
      required: ["repo", "title"],
    },
    outputSchema: { type: "object", properties: { number: { type: "integer" }, url: { type: "string" } }, required: ["number", "url"] },
    annotations: { destructiveHint: false },
    run: async ({ repo, title, body }) => summarize(await github(`/repos/${repo}/issues`, { title, body })),
  },
};
