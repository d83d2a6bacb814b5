// The types of grotto's plugin API. They are global, so a plugin needs no import:
// /** @type {Grotto.SearchEngine} */

declare namespace Grotto {
  /** Another plugin. Its fn runs in its own sandbox, with no more network than both of you have. */
  interface Entry {
    name: string;
    type: "search" | "fetch" | "parse" | "ask";
    /** Takes a query, a URL or HTML. An ask plugin takes a page's content or URL, and then the question. */
    fn(input: string, ...rest: unknown[]): Promise<string>;
  }

  interface Context {
    /** The plugin in use for each type. */
    configuredPlugins: Partial<Record<Entry["type"], Entry>>;
    /** Built-in and installed. An engine is here as a search entry that returns text. */
    allPlugins: Entry[];
    getPlugin(name: string): Entry | null;
  }

  /** The export SilbylPlugin of main.js. */
  type Plugin =
    | { name: string; type: "search" | "fetch" | "parse"; fn(input: string, context: Context): string | Promise<string> }
    | { name: string; type: "ask"; fn(content: string, question: string, context: Context): string | Promise<string> };

  interface SearchOptions {
    maxResults?: number;
    timeoutMs?: number;
    category?: "general" | "news" | "code" | "docs" | "papers" | "images";
    includeDomains?: string[];
    excludeDomains?: string[];
    timeRange?: "day" | "week" | "month" | "year";
    /** YYYY-MM-DD, inclusive. */
    fromDate?: string;
    toDate?: string;
    language?: string;
    country?: string;
  }

  interface SearchResult {
    title: string;
    /** A result without an http or https URL is dropped. */
    url: string;
    snippet?: string;
    /** Fusion ignores it, and goes by the order of the results. */
    relevance_score?: number;
    engine?: string;
    /** ISO 8601. */
    published_date?: string;
    image_url?: string;
    image_alt?: string;
    thumbnail_url?: string;
    /** Any other fields are kept in JSON output, up to 8 KiB for a result. */
    [field: string]: unknown;
  }

  /** The export searchEngine. */
  interface SearchEngine {
    name: string;
    search(query: string, options: SearchOptions): SearchResult[] | Promise<SearchResult[]>;
  }

  interface Page {
    title?: string;
    /** Its links are made absolute, and listed, for you. */
    markdown: string;
    /** What is left out is filled from the page's head. */
    metadata?: {
      description?: string;
      author?: string;
      date?: string;
      language?: string;
      og_image?: string;
      og_type?: string;
      canonical_url?: string;
      keywords?: string[];
    };
    site_data?: Record<string, unknown>;
  }

  /** The export extractor. It has no network. */
  interface Extractor {
    name: string;
    canHandle(url: string, html: string): boolean;
    /** Returns null to pass the page on. */
    extract(html: string, url: string): Page | null | Promise<Page | null>;
  }

  /** A plugin that takes and returns JSON, for agents and scripts. The host checks both against the schemas. */
  interface Tool<Input = any, Output = unknown> {
    /** Agents read it to choose the tool. Up to 2,000 characters. */
    description: string;
    /** A JSON Schema of an object, or a schema of a library that can give one, such as zod. */
    inputSchema: object;
    outputSchema?: object;
    /** Hints for MCP clients. Nothing enforces them. */
    annotations?: {
      title?: string;
      readOnlyHint?: boolean;
      destructiveHint?: boolean;
      idempotentHint?: boolean;
      openWorldHint?: boolean;
    };
    run(input: Input, context: Context): Output | Promise<Output>;
  }

  /** The export tools. Each is offered as PACKAGE_NAME. */
  type Tools = Record<string, Tool>;
}

/** The functions of the Go program that runs the package, if it has any. That program declares their types. */
declare module "grotto:host";

declare module "grotto:storage" {
  export interface StorageOptions {
    /** How long the value lasts. */
    ttlMs?: number;
  }

  /** JSON that outlives a call. It needs the permission `storage`. */
  export const storage: {
    /** Gives `undefined` for a key that is missing or has expired. */
    get<T = any>(key: string): Promise<T | undefined>;
    /** Throws an error whose code is `limit_exceeded` if the store is full. */
    set(key: string, value: unknown, options?: StorageOptions): Promise<void>;
    delete(key: string): Promise<void>;
    /** Gives the keys that start with a prefix, in order. */
    list(prefix?: string): Promise<string[]>;
    /**
     * Replaces a value in one step, and gives the new one. `change` runs again if another call wrote the key meanwhile.
     * If it returns `undefined`, the key is deleted. Without `ttlMs`, the key expires when it would have.
     */
    update<T = any>(key: string, change: (value: T | undefined) => T | Promise<T>, options?: StorageOptions): Promise<T>;
  };
}

declare module "grotto:html" {
  /** A node of a tree that the host holds, until the call ends. */
  export interface Node {
    readonly nodeType: number;
    readonly nodeName: string;
    readonly tagName: string;
    readonly localName: string;
    readonly id: string;
    readonly className: string;
    readonly classList: string[] & { contains(name: string): boolean };
    readonly textContent: string;
    readonly innerHTML: string;
    readonly outerHTML: string;
    readonly children: Node[];
    readonly childNodes: Node[];
    readonly parentNode: Node | null;
    readonly parentElement: Node | null;
    readonly firstChild: Node | null;
    readonly lastChild: Node | null;
    readonly nextSibling: Node | null;
    readonly previousSibling: Node | null;
    readonly firstElementChild: Node | null;
    readonly lastElementChild: Node | null;
    readonly nextElementSibling: Node | null;
    readonly previousElementSibling: Node | null;
    querySelector(selector: string): Node | null;
    querySelectorAll(selector: string): Node[];
    getElementById(id: string): Node | null;
    closest(selector: string): Node | null;
    matches(selector: string): boolean;
    getAttribute(name: string): string | null;
    getAttributeNames(): string[];
    hasAttribute(name: string): boolean;
    setAttribute(name: string, value: string): void;
    removeAttribute(name: string): void;
    remove(): void;
  }

  export interface Document extends Node {
    readonly documentElement: Node;
    readonly head: Node;
    readonly body: Node;
    readonly title: string;
  }

  /** Parses a whole page, as a browser would. */
  export function parseHTML(html: string): Document;

  /** Converts a node or a string of HTML. With the page's URL, links are made absolute. */
  export function toMarkdown(source: Node | string, url?: string | { url?: string }): string;
}

/** Holds only the variables that were granted. A secret is a placeholder, which fetch replaces. */
declare const process: { env: Record<string, string | undefined> };
