// What the host gives our own JavaScript. Plugins have abi/grotto.d.ts instead.

/** Calls a host function, and throws what it throws. */
declare function __host(name: string, ...args: unknown[]): any;
/** The same, with no conversion of arguments or results. Only the prelude has it. */
declare function __bareHost(name: string, ...args: unknown[]): any;
/** What a call calls. With no arguments, it loads the package. */
declare function __main(type: string | undefined, ...args: string[]): Promise<unknown>;
/** Returns one of the embedding program's functions. */
declare function __hostFunction(name: string): (input?: unknown) => unknown;
/** Imports each of a package's entry files. */
declare const __entries: (() => Promise<any>)[];

// For the modules that stand in for Node's.
declare module "node:*";
declare const Buffer: typeof import("./buffer.js").Buffer;
declare function setImmediate(callback: (...args: any[]) => void, ...args: unknown[]): unknown;
declare function clearImmediate(handle: unknown): void;
/** What the bundler tells the extras that it adds, and the members that they add to each of Node's modules. */
declare const __extras: { missing: [owner: string, name: string][]; members: Record<string, object> };
