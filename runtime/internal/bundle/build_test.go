package bundle

import (
	"strconv"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
)

func bundleOf(t *testing.T, source string) Bundle {
	t.Helper()
	built := build(request{pack.Files{"main.js": []byte(source)}, []string{"main.js"}})
	testenv.Equal(t, built.Problem, "")
	return built.Bundle
}

func TestPackageHasOnlyWhatItMentions(t *testing.T) {
	// Each source is the only one whose script has its mark.
	marks := map[string]string{
		`await crypto.subtle.digest("SHA-256", data); await fetch(quay)`: "fetch(quay)",
		`crypto.subtle.importKey()`:                                      "RSASSA-PKCS1-v1_5",
		`import { createSign } from "crypto"; createSign()`:              "prime256v1",
		`new CompressionStream("gzip")`:                                  "zlib.decompress",
		`new MessageChannel()`:                                           "lastEventId",
		`new XMLHttpRequest()`:                                           "getAllResponseHeaders",
		`console.log(new Error().stack)`:                                 "prepareStackTrace",
		`console.log(RegExp.$1)`:                                         "leftContext",
		`import http from "http"; http.get()`:                            "socket hang up",
	}
	for source, own := range marks {
		script := bundleOf(t, source).Script
		for _, mark := range marks {
			if strings.Contains(script, mark) != (mark == own) {
				t.Errorf("%s: the script has %q: %v", source, mark, mark != own)
			}
		}
	}
}

func TestTraceTakesAnyStack(t *testing.T) {
	built := bundleOf(t, "console.log(1);\nconsole.log(2);")
	before, _, _ := strings.Cut(built.Script, "console.log(2)")
	line := strconv.Itoa(strings.Count(before, "\n") + 1)
	for stack, want := range map[string]string{
		"    at f (grotto:bundle:" + line + ":99)": "main.js:2",
		"    at f (grotto:bundle:99999999999:1)":   "",
		"    at f (grotto:bundle:-1:-1)":           "",
		"    at f (:)\n    at \n":                  "",
	} {
		testenv.Equal(t, Locate(built.SourceMap, stack), want)
	}
}

func TestOwnManifestIsBounded(t *testing.T) {
	withVersion := func(length int) pack.Files {
		manifest := `{"main": "index.js", "version": "` + strings.Repeat("1", length) + `"}`
		return pack.Files{"index.js": nil, "package.json": []byte(manifest)}
	}
	_, version, err := Entries(withVersion(1000))
	testenv.OK(t, err)
	testenv.Equal(t, len(version), maxVersionChars)
	_, _, err = Entries(withVersion(maxManifestBytes))
	testenv.Fails(t, err, abi.CodeInvalidPlugin, "larger than 1 MiB")
}
