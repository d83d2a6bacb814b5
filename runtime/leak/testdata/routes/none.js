// No route at all.
export default async function () {}
