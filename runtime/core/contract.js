// The guest's half of the plugin contracts: it finds what a package exports, and calls it.
// None of this is trusted: the host checks all that it says.

(() => {
  /** @typedef {{name: string, type: string, tool?: object, run: (a: string, b: string) => Promise<unknown>}} Declared */

  /** @type {Map<string, Declared>} */
  const declared = new Map();
  /** A package has many tools and exports, but one plugin of any other type. @param {string} type @param {string} name */
  const keyOf = (type, name) => (type === "tool" || type === "export" ? `${type} ${name}` : type);
  const types = ["search", "fetch", "parse", "ask"];

  /** @param {unknown} value */
  const describe = (value) =>
    value === null || value === undefined
      ? `${value}`
      : Array.isArray(value)
        ? "an array"
        : `${typeof value === "object" ? "an" : "a"} ${typeof value}`;

  /** @type {{name: string, type: string, configured: boolean, entry: object}[] | undefined} */
  let others;
  const listOthers = () => {
    others ??= __host("plugin.list").map((/** @type {any} */ { name, type, configured }) => {
      /** @param {unknown} first @param {unknown} second */
      const fn = async (first, second) => __host("plugin.call", type, name, `${first}`, type === "ask" ? `${second}` : "");
      return { name, type, configured, entry: { name, type: type === "engine" ? "search" : type, fn } };
    });
    return others ?? [];
  };

  const context = {
    get configuredPlugins() {
      return Object.fromEntries(listOthers().flatMap(({ type, configured, entry }) => (configured && types.includes(type) ? [[type, entry]] : [])));
    },
    get allPlugins() {
      return listOthers().map(({ entry }) => entry);
    },
    getPlugin: (/** @type {string} */ name) => listOthers().find((other) => other.name === name)?.entry ?? null,
  };

  /** @type {Record<string, {methods: string[], adapt: (exported: any) => Omit<Declared, "name">}>} */
  const shapes = {
    SilbylPlugin: {
      methods: ["fn"],
      adapt({ name, type, fn }) {
        const plugin = { name, type, fn };
        /** @type {Declared["run"]} */
        const run = async (a, b) => {
          const result = await (type === "ask" ? plugin.fn(a, b, context) : plugin.fn(a, context));
          if (typeof result !== "string") throw new TypeError(`fn returned ${describe(result)}, not a string`);
          return result;
        };
        return { type, run };
      },
    },
    searchEngine: {
      methods: ["search"],
      adapt: (engine) => ({
        type: "engine",
        async run(query, options) {
          const results = await engine.search(query, JSON.parse(options));
          if (!Array.isArray(results)) throw new TypeError(`search returned ${describe(results)}, not an array`);
          return JSON.stringify(results);
        },
      }),
    },
    extractor: {
      methods: ["canHandle", "extract"],
      adapt: (extractor) => ({
        type: "extractor",
        async run(html, url) {
          const page = (await extractor.canHandle(url, html)) ? await extractor.extract(html, url) : null;
          if (page === null || page === undefined) return "null";
          if (typeof page.markdown !== "string") throw new TypeError(`extract returned ${describe(page)} with no markdown string`);
          return JSON.stringify({ title: page.title, markdown: page.markdown, metadata: page.metadata, site_data: page.site_data });
        },
      }),
    },
  };

  /** Says what is wrong with an export, if anything is. @param {string} shape @param {any} exported */
  function fault(shape, exported) {
    if (typeof exported !== "object" || exported === null) return `${shape} is ${describe(exported)}, not an object`;
    if (typeof exported.name !== "string" || !exported.name.trim()) return `${shape}.name is missing or blank`;
    if (shape === "SilbylPlugin" && !types.includes(exported.type)) {
      return `${shape}.type is ${JSON.stringify(exported.type)}, which is unknown: it must be search, fetch, parse or ask`;
    }
    const method = shapes[shape].methods.find((name) => typeof exported[name] !== "function");
    return method && `${shape}.${method} is ${describe(exported[method])}, not a function`;
  }

  /** Names an object whose content JSON cannot see, such as a Response. @param {any} value */
  function opaqueClass(value) {
    if (value === null || value.constructor === Object || Array.isArray(value)) return undefined;
    const name = Object.prototype.toString.call(value).slice(8, -1);
    const isPlain = ["Object", "Number", "String", "Boolean"].includes(name);
    return name === "Error" || (!isPlain && Object.keys(value).length === 0) ? `an object of class ${name}` : undefined;
  }

  /** A replacer that refuses what JSON.stringify would lose without a word. @param {string} key @param {unknown} value */
  function onlyJSON(key, value) {
    let lost;
    if (typeof value === "object") {
      if (value instanceof Map || value instanceof Set || value instanceof Promise) lost = `a ${value[Symbol.toStringTag]}`;
      else if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) lost = "bytes";
      else lost = opaqueClass(value);
    } else if (typeof value === "number") {
      if (!Number.isFinite(value)) lost = `${value}`;
    } else if (typeof value === "function" || typeof value === "symbol" || typeof value === "bigint") {
      lost = describe(value);
    }
    if (lost) throw new TypeError(`${key ? JSON.stringify(key) : "it"} is ${lost}`);
    return value;
  }

  /** The same, but that bytes go to the host, and a ticket takes their place. @this {any} @param {string} key @param {any} value */
  function withTickets(key, value) {
    if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
    // A Buffer has been through its toJSON by now.
    const original = value?.type === "Buffer" ? this[key] : value;
    if (original instanceof ArrayBuffer || ArrayBuffer.isView(original)) return __host("bytes.put", original);
    return onlyJSON(key, value);
  }

  /** Reads a value as values.go writes it. @param {string} text */
  function fromHost(text) {
    if (text[0] !== "@") return JSON.parse(text);
    const end = text.indexOf(" ");
    const marker = text.slice(1, end);
    return JSON.parse(text.slice(end), (_, value) =>
      typeof value === "string" && value.startsWith(marker) ? new Uint8Array(__host("bytes.take", value)) : value,
    );
  }

  /** @param {unknown} value @param {string} subject What the value is, for an error. */
  function toJSON(value, subject, replacer = onlyJSON) {
    try {
      return JSON.stringify(value ?? null, replacer);
    } catch (/** @type {any} */ error) {
      throw new TypeError(`${subject} is not JSON: ${error?.message}`);
    }
  }

  /** Takes a JSON Schema, or one of a library such as zod that can give one. @param {any} schema @param {string} side */
  function toJSONSchema(schema, side) {
    const standard = schema?.["~standard"];
    if (!standard) return schema ?? undefined;
    if (standard.jsonSchema) return standard.jsonSchema[side]({ target: "draft-2020-12" });
    throw new TypeError(`its ${side}Schema is an object of ${standard.vendor}: convert it to a JSON Schema`);
  }

  /** @param {string} name @param {any} exported @returns {Declared} */
  function adaptTool(name, exported) {
    const { description, inputSchema, outputSchema, annotations, run } = exported ?? {};
    if (typeof run !== "function") throw new TypeError(`its run is ${describe(run)}, not a function`);
    if (typeof description !== "string") throw new TypeError(`its description is ${describe(description)}, not a string`);
    if (!inputSchema) throw new TypeError(`it has no inputSchema: for no input, give { type: "object" }`);
    const schemas = { inputSchema: toJSONSchema(inputSchema, "input"), outputSchema: toJSONSchema(outputSchema, "output") };
    return {
      name,
      type: "tool",
      tool: JSON.parse(toJSON({ description, ...schemas, annotations: annotations ?? undefined }, "its definition")),
      run: async (input) => toJSON(await exported.run(JSON.parse(input), context), "its result"),
    };
  }

  /**
   * Returns the entries of an export named tools, or none if it is something else that has that name.
   * @param {any} module @param {boolean} hasOtherPlugins
   */
  function toolsOf(module, hasOtherPlugins) {
    try {
      if (typeof module.tools !== "object" || Array.isArray(module.tools)) return [];
      const entries = Object.entries(module.tools ?? {});
      const isMeant = !hasOtherPlugins || entries.some(([, entry]) => typeof entry?.run === "function" && entry.inputSchema);
      return isMeant ? entries : [];
    } catch {
      return [];
    }
  }

  /** Declares each function that a module exports, since only the host knows which it will call. @param {any} module */
  function declareFunctions(module) {
    return Object.keys(module).filter((name) => {
      try {
        if (typeof module[name] !== "function" || declared.has(keyOf("export", name))) return false;
      } catch {
        return false;
      }
      /** @type {Declared["run"]} */
      const run = async (input) => toJSON(await module[name](fromHost(input)), "its result", withTickets);
      declared.set(keyOf("export", name), { name, type: "export", run });
      return true;
    });
  }

  /** @type {typeof __hostFunction} */
  const hostFunction = (name) => (input) => {
    const result = __host("function.call", name, toJSON(input, `the input of ${name}`, withTickets));
    return typeof result === "string" ? fromHost(result) : result.then(fromHost);
  };
  Object.defineProperty(globalThis, "__hostFunction", { value: hostFunction });

  async function load() {
    /** @type {{plugins: Declared[], thrown: object[], defaultShape?: string} & Record<"problems" | "exports" | "functions", string[]>} */
    const found = { plugins: [], problems: [], exports: [], functions: [], thrown: [] };
    for (const entry of __entries) {
      let module;
      try {
        module = await entry();
      } catch (/** @type {any} */ error) {
        if (__entries.length === 1) throw error;
        found.thrown.push({ message: `${error}`, stack: `${error?.stack}` });
        continue;
      }
      found.exports.push(...Object.keys(module));
      found.functions.push(...declareFunctions(module));
      for (const [shape, { methods, adapt }] of Object.entries(shapes)) {
        if (module.default?.[shape] ?? module.default?.[methods[0]]) found.defaultShape = shape;
        if (module[shape] === undefined) continue;
        const problem = fault(shape, module[shape]);
        const plugin = problem ? undefined : { name: module[shape].name, ...adapt(module[shape]) };
        if (problem) found.problems.push(problem);
        if (plugin && !found.plugins.some(({ type }) => type === plugin.type)) found.plugins.push(plugin);
      }
      if (module.default?.tools) found.defaultShape ??= "tools";
      if (found.plugins.some(({ type }) => type === "tool")) continue;
      for (const [name, exported] of toolsOf(module, found.plugins.length > 0)) {
        try {
          found.plugins.push(adaptTool(name, exported));
        } catch (/** @type {any} */ error) {
          found.problems.push(`the tool ${JSON.stringify(name)}: ${error?.message}`);
        }
      }
    }
    for (const plugin of found.plugins) declared.set(keyOf(plugin.type, plugin.name), plugin);
    return JSON.stringify(found);
  }

  /** @type {typeof __main} */
  const main = (type, name, a, b) => (type === undefined ? load() : /** @type {Declared} */ (declared.get(keyOf(type, name))).run(a, b));
  Object.defineProperty(globalThis, "__main", { value: main });
})();
