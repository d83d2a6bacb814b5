// Tools for failed runs of GitHub Actions, as a GitHub App. It is written from GitHub's documentation, and has
// not met the real service. grotto signs in with the app's key, and puts the installation's token on each request.
import { storage } from "grotto:storage";

const runsPerCheck = 50;
const ninetyDaysMs = 90 * 24 * 60 * 60 * 1000;

/** @param {string} path */
async function github(path) {
  const response = await fetch(`https://api.github.com/repos/${path}`, {
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
  });
  if (!response.ok) throw new Error(`GitHub answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
  return response.json();
}

/** A run that is tried again keeps its id. @param {any} run */
const attemptOf = (run) => `${run.id}.${run.run_attempt}`;

/** @param {any} jobOrStep */
const hasFailed = (jobOrStep) => ["failure", "timed_out"].includes(jobOrStep.conclusion);

const repo = { type: "string", pattern: "^[\\w-]+/[\\w.-]*[\\w-]$", description: "The repository, as owner/name" };

/** @type {Grotto.Tools} */
export const tools = {
  new_failures: {
    description: `Lists those of a repository's last ${runsPerCheck} failed workflow runs that this tool has not listed before`,
    inputSchema: { type: "object", properties: { repo }, required: ["repo"] },
    annotations: { destructiveHint: false },
    async run({ repo }) {
      /** @type {{workflow_runs: any[]}} */
      const { workflow_runs: runs } = await github(`${repo}/actions/runs?status=failure&per_page=${runsPerCheck}`);
      let unseen = runs;
      // One step both reads and marks, so two calls at once do not both report a run.
      const markSeen = (/** @type {string[]} */ seen = []) => {
        unseen = runs.filter((run) => !seen.includes(attemptOf(run)));
        return [...unseen.map(attemptOf), ...seen].slice(0, 4 * runsPerCheck);
      };
      await storage.update(`seen/${repo.toLowerCase()}`, markSeen, { ttlMs: ninetyDaysMs });
      return { runs: unseen.map((run) => ({ run: run.id, workflow: run.name, branch: run.head_branch, url: run.html_url })) };
    },
  },

  failed_steps: {
    description: "Says which steps failed, in the first 100 jobs of a workflow run",
    inputSchema: { type: "object", properties: { repo, run: { type: "integer", minimum: 1 } }, required: ["repo", "run"] },
    annotations: { readOnlyHint: true },
    async run({ repo, run }) {
      /** @type {{jobs: {name: string, html_url: string, steps?: {name: string}[]}[]}} */
      const { jobs } = await github(`${repo}/actions/runs/${run}/jobs?per_page=100`);
      return {
        jobs: jobs.filter(hasFailed).map(({ name, html_url, steps = [] }) => ({
          name,
          url: html_url,
          steps: steps.filter(hasFailed).map((step) => step.name),
        })),
      };
    },
  },
};
