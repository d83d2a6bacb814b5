/** Runs each attempt in turn, and gives its result or the kind of its error. */
export async function outcomes(attempts) {
  const results = [];
  for (const attempt of attempts) {
    const outcome = await Promise.resolve()
      .then(attempt)
      .catch((error) => `threw ${error.name} ${typeof error.code === "string" ? error.code : ""}`);
    results.push(String(JSON.stringify(outcome)));
  }
  return results;
}
