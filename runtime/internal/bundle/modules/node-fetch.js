/** @type {typeof fetch} */
const nodeFetch = (input, init) => fetch(input, init);

module.exports = Object.assign(nodeFetch, { default: fetch, Headers, Request, Response, FormData, Blob, File });
