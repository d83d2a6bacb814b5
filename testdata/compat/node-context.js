import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { Console } from "node:console";
import { channel } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import { outcomes } from "./shared/attempts.js";

const storage = new AsyncLocalStorage();
const atLoad = await storage.run("load", async () => (await sleep(1)) ?? storage.getStore());

async function* stores() {
  await null;
  yield storage.getStore();
}

export default (site) =>
  outcomes([
    () => atLoad,
    () => {
      async function task(delay) {
        await sleep(delay);
        const seen = [storage.getStore()];
        await (await fetch(`${site}/echo`)).text();
        for await (const store of stores()) seen.push(store);
        return [...seen, await new Promise((resolve) => setTimeout(() => resolve(storage.getStore())))];
      }
      return Promise.all([storage.run("a", task, 5), storage.run("b", task, 1), task(3)]);
    },
    () =>
      storage.run(1, () => [
        storage.exit(() => storage.getStore()),
        storage.run(
          2,
          AsyncResource.bind(() => storage.getStore()),
        ),
      ]),
    () => {
      const lines = [];
      const stream = (name) => ({ write: (text) => lines.push(name + text) });
      const own = new Console({ stdout: stream("out "), stderr: stream("err "), ignoreErrors: false });
      own.group("%d", 1);
      own.error({ a: 1 });
      return lines;
    },
    () => {
      const seen = [];
      channel("a").subscribe((message, name) => seen.push(message, name));
      channel("a").publish(1);
      return seen;
    },
    async () => {
      const { port1, port2 } = new MessageChannel();
      const sent = { at: new Date(0) };
      port1.postMessage(sent);
      const { data } = await new Promise((resolve) => Object.assign(port2, { onmessage: resolve }));
      port1.close();
      return [data, data === sent];
    },
  ]);
