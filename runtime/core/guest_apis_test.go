package core

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestProbes runs the packages of testdata/probes, each of which uses one API as libraries do.
func TestProbes(t *testing.T) {
	for name, want := range map[string]string{
		"async-storage":   "store 5",
		"message-channel": "loaded",
		"node-console":    "logged",
		"regexp-v":        "words: año,día",
		"stack-header":    "RangeError: lock is full\n    at fn (main.js:2:20)",
		"subtle-missing":  "key secret",
	} {
		source, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "probes", name, "main.js"))
		testenv.OK(t, err)
		w := newWorld(t)
		w.add(name, "", "main.js", string(source))
		testenv.Equal(t, w.mustSearch("probe"), want)
	}
}

func TestUncaughtErrorHasItsFrames(t *testing.T) {
	const library = "export function open() {\n  throw new RangeError('lock is full');\n}"
	// A package that reads a stack has them rewritten in the guest, and the others on the host.
	for _, mention := range []string{"", "globalThis.keep = new Error().stack;"} {
		w := newWorld(t)
		main := "import { open } from './lib/lock.js';" + mention + "\n" + testenv.Plugin("p", abi.KindSearch, "open()")
		w.add("p", "", "main.js", main, "lib/lock.js", library)
		_, err := w.search("p")
		testenv.Fails(t, err, abi.CodePluginError, "RangeError: lock is full (lib/lock.js:2)")
		frames := strings.Split(abi.AsError(err).Stack, "\n")
		testenv.Equal(t, len(frames), 2)
		testenv.Holds(t, frames[0], "at open (lib/lock.js:2:")
		testenv.Holds(t, frames[1], "(main.js:2:")
	}
}

func TestWhatIsMissingFailsByNameAndIsWarnedOf(t *testing.T) {
	for name, source := range map[string]string{
		"WebSocket":                    `new WebSocket("wss://example.com")`,
		"process.memoryUsage":          `process.memoryUsage()`,
		"Intl.DisplayNames":            `new Intl.DisplayNames("en")`,
		"node:zlib.brotliCompressSync": `zlib.brotliCompressSync("a")`,
		"node:child_process":           `(await import("node:child_process")).spawn("ls")`,
	} {
		w := newWorld(t)
		w.add("p", "", "main.js", `import zlib from "node:zlib";`+testenv.Plugin("p", abi.KindSearch, source))
		_, err := w.search("p")
		testenv.Fails(t, err, abi.CodePluginError, name, "not available")
		infos, err := w.engine().Validate(t.Context(), abi.Limits{})
		testenv.OK(t, err)
		testenv.Equal(t, len(infos[0].Warnings), 1)
		testenv.Holds(t, infos[0].Warnings[0], "main.js", name)
	}
}

func TestWhatAPackageTestsForStaysUndefined(t *testing.T) {
	w := newWorld(t)
	w.plugin("p", abi.KindSearch, "", `return typeof WebSocket === "undefined" ? "polls" : new WebSocket(input)`)
	testenv.Equal(t, w.mustSearch("p"), "polls")
}

func TestIndexFileAloneIsToldWhatToAdd(t *testing.T) {
	w := newWorld(t)
	w.add("p", "", "index.mjs", testenv.Plugin("p", abi.KindSearch, ""))
	infos, err := w.engine().Validate(t.Context(), abi.Limits{})
	testenv.OK(t, err)
	testenv.Equal(t, infos[0].Problems[0].Hint, `add a package.json that holds {"main": "index.mjs"}`)
}

const nodeImports = `import nodeCrypto from "node:crypto"; import zlib from "node:zlib";`

func TestCryptoAndCompressionAreBounded(t *testing.T) {
	// The members of a gzip file add up, so this is 128 MiB.
	const bomb = `Buffer.concat(Array(128).fill(zlib.gzipSync(Buffer.alloc(1 << 20))))`
	for _, c := range []struct {
		source, limits string
		code           abi.Code
		message        string
	}{
		{`nodeCrypto.generateKeyPairSync("rsa", { modulusLength: 65536 })`, "", abi.CodePluginError, "4096"},
		{`for (;;) nodeCrypto.generateKeyPairSync("rsa", { modulusLength: 4096 })`, `"cpuMs": 200`, abi.CodeCPULimit, ""},
		{`nodeCrypto.pbkdf2Sync("a", "b", 1e9, 32, "sha256")`, "", abi.CodePluginError, "from 1 to 10000000"},
		{`nodeCrypto.pbkdf2Sync("a", "b", 1e7, 16384, "sha512")`, `"cpuMs": 200`, abi.CodeCPULimit, ""},
		{`nodeCrypto.hkdfSync("sha256", "a", "b", "", 1e9)`, "", abi.CodePluginError, "At most 16384 bytes"},
		{`zlib.gunzipSync(` + bomb + `)`, `"memoryMiB": 32`, abi.CodeMemoryLimit, ""},
		{`zlib.gunzipSync(` + bomb + `)`, `"memoryMiB": 512, "cpuMs": 60000`, abi.CodePluginError, "67108864"},
		{`zlib.gunzipSync(` + bomb + `, { maxOutputLength: 1000 })`, "", abi.CodePluginError, "1000"},
	} {
		t.Run(c.source, func(t *testing.T) {
			w := newWorld(t)
			w.add("p", `{"limits": {`+c.limits+`}}`, "main.js", nodeImports+testenv.Plugin("p", abi.KindSearch, c.source))
			_, err := w.search("p")
			testenv.Fails(t, err, c.code, c.message)
		})
	}
}
