import superagent from "superagent";
import { outcomes } from "./shared/attempts.js";

export default (site) =>
  outcomes([
    async () => (await superagent.post(`${site}/echo`).query({ q: "é" }).set("X-Test", "a").send({ a: 1 })).body,
    async () => (await superagent.get(`${site}/packed`)).body,
    async () => (await superagent.get(`${site}/moved`)).body,
    () => superagent.get(`${site}/nothing`).catch((error) => [error.status, error.response.text]),
    () => superagent.get(`${site}/hang`).timeout(20),
  ]);
