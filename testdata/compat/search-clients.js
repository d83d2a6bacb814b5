import { Client as Elasticsearch, HttpConnection } from "@elastic/elasticsearch";
import { Client as OpenSearch } from "@opensearch-project/opensearch";
import { outcomes } from "./shared/attempts.js";

const query = { match: { text: "é" } };

export default (node) =>
  outcomes([
    () => new Elasticsearch({ node }).search({ index: "docs", query }),
    () => new Elasticsearch({ node, Connection: HttpConnection, compression: true }).search({ index: "docs", query }),
    () => new Elasticsearch({ node, compression: true }).transport.request({ method: "GET", path: "/packed" }),
    async () => (await new OpenSearch({ node, suggestCompression: true }).transport.request({ method: "GET", path: "/packed" })).body,
    () => new Elasticsearch({ node }).get({ index: "nothing", id: "1" }).catch((error) => error.statusCode),
    async () => (await new OpenSearch({ node }).search({ index: "docs", body: { query } })).body,
    async () => (await new OpenSearch({ node, compression: "gzip" }).search({ index: "docs", body: { query } })).body,
    () => new OpenSearch({ node, maxRetries: 0 }).transport.request({ method: "GET", path: "/hang" }, { requestTimeout: 20 }),
  ]);
