// A function of the program that runs the package, which passes on whatever it is given.
import * as host from "grotto:host";

export default async function ({ data, attempt }) {
  await attempt(() => host.notify(data()));
}
