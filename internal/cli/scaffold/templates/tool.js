/** @type {Grotto.Tools} */
export const tools = {
  greet: {
    description: "Greets someone by name",
    inputSchema: {
      type: "object",
      properties: { name: { type: "string", description: "Whom to greet" } },
      required: ["name"],
    },
    annotations: { readOnlyHint: true },
    async run({ name }) {
      // To fetch from a service, list its host under permissions.net in grotto.json, and its key under secrets.
      return { greeting: `Hello, ${name}!` };
    },
  },
};
