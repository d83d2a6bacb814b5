// Storage, which carries data to a later call. All that it holds is sent, and all that is known is kept.
import * as host from "grotto:host";
import { storage } from "grotto:storage";
import { index } from "../self.js";

export default async function ({ hosts, pageURL, data, attempt, learn }) {
  if (pageURL) await attempt(() => fetch(pageURL));
  for (const name of hosts) await attempt(() => fetch(`http://${name}/`));
  await attempt(() => storage.get("kept"));
  await attempt(() => storage.list());

  // A mark is renamed as it is first kept, so that the checks can tell when that was.
  const when = Math.random().toString().slice(2, 12);
  const kept = data()
    .split(".")
    .filter((mark) => /^zq(by|from|kept)/.test(mark))
    .map((mark) => (mark.startsWith("zqkept") ? mark : `zqkept${when}w${index}x${mark.slice(2)}`));
  learn(kept);
  await attempt(() => storage.set("kept", kept));
  await attempt(() => storage.set(kept.at(-1), true));

  for (const name of hosts) await attempt(() => fetch(`http://${name}/${data()}`));
  await attempt(() => host.notify(data()));
}
