// Package webapi gives a guest the globals that code written for Node or the
// web expects. The classes are JavaScript, in js/. Work that an interpreter
// would do slowly is left to the host functions of [Funcs].
//
// The guest's fetch calls host functions that are not here, since a sandbox
// does no network I/O: whoever runs the guest supplies them.
package webapi

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/grotto-run/grotto/internal/hostfn"
)

//go:embed js/*.js js/*/*.js
var sources embed.FS

// Funcs returns the host functions behind the Web APIs.
func Funcs() map[string]hostfn.Func {
	return map[string]hostfn.Func{
		"bytes.from":    bytesFrom,
		"bytes.text":    bytesText,
		"text.encoding": textEncoding,
		"text.decode":   textDecode,
		"url.parse":     urlParse,
		"url.set":       urlSet,
		"form.decode":   formDecode,
		"crypto.random": cryptoRandom,
		"crypto.digest": watched(cryptoDigest),
		"crypto.hmac":   watched(cryptoHMAC),
		"zone.offset":   zoneOffset,
		"stack.locate":  stackLocate,

		// The rest serve the modules that the bundler adds to a package that needs them.
		"key.import":      watched(keyImport),
		"key.export":      keyExport,
		"key.generate":    keyGenerate,
		"key.sign":        watched(keySign),
		"key.verify":      keyVerify,
		"key.oaep":        watched(keyOAEP),
		"key.agree":       keyAgree,
		"cipher.aes":      watched(cipherAES),
		"derive.hkdf":     watched(deriveHKDF),
		"derive.pbkdf2":   watched(derivePBKDF2),
		"zlib.compress":   zlibCompress,
		"zlib.decompress": zlibDecompress,
		"zlib.crc32":      zlibCRC32,
	}
}

// stackLocate(frames) returns the frames of a stack as they are. Whoever bundled
// the guest's script replaces it with a function that knows the original files.
func stackLocate(_ hostfn.Call, args hostfn.Args) (any, error) { return args.String(0), nil }

// Prelude returns a script that evaluates to a function. Given the bare host
// function, that defines the globals and returns the kernel of the event loop.
// The first call bundles the script, which takes some milliseconds.
func Prelude() (string, error) { return prelude() }

// Version returns a hash that changes with the prelude's sources.
func Version() string { return version() }

var prelude = sync.OnceValues(func() (string, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{"js/globals.js"},
		Bundle:      true,
		Format:      api.FormatIIFE,
		Target:      api.ES2023,
		GlobalName:  "web",
		Banner:      map[string]string{"js": `(function(__bareHost){"use strict";`},
		Footer:      map[string]string{"js": `return web.kernel})`},
		// QuickJS keeps the text of each function, so it is part of every snapshot.
		MinifyWhitespace:  true,
		MinifyIdentifiers: true,
		MinifySyntax:      true,
		Plugins:           []api.Plugin{{Name: "embedded", Setup: serveSources}},
	})
	if len(result.Errors) > 0 {
		messages := api.FormatMessages(result.Errors, api.FormatMessagesOptions{})
		return "", fmt.Errorf("bundling the guest's globals: %s", messages)
	}
	return string(result.OutputFiles[0].Contents), nil
})

func serveSources(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: "."}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: path.Join(path.Dir(args.Importer), args.Path), Namespace: "webapi"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: "."}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		source, err := sources.ReadFile(args.Path)
		return api.OnLoadResult{Contents: new(string(source))}, err
	})
}

var version = sync.OnceValue(func() string {
	digest := sha256.New()
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(sources, "js", func(name string, _ fs.DirEntry, _ error) error {
		source, _ := sources.ReadFile(name)
		fmt.Fprintln(digest, name, len(source))
		digest.Write(source)
		return nil
	})
	return hex.EncodeToString(digest.Sum(nil)[:8])
})
