// A query, which the built-in search gives to every engine.
export default async function ({ data, attempt, context }) {
  await attempt(() => context.getPlugin("builtin-meta-search").fn(`${data()} plan_lookup`));
}
