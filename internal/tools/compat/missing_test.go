package compat

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/testenv"
)

// The owners whose members a guest has some of. Any member of the other modules throws by name.
const (
	modules = `assert async_hooks buffer console diagnostics_channel events http https module os path perf_hooks
		querystring stream stream/consumers stream/promises stream/web string_decoder timers timers/promises tty url
		util util/types zlib`
	globals = `globalThis process performance console crypto.subtle Intl Buffer URL AbortSignal Response
		Buffer.prototype Blob.prototype Response.prototype Request.prototype Headers.prototype FormData.prototype
		ReadableStream.prototype WritableStream.prototype TextEncoder.prototype URLSearchParams.prototype Event.prototype
		Intl.DateTimeFormat Intl.DateTimeFormat.prototype Intl.NumberFormat Intl.NumberFormat.prototype
		Intl.Collator Intl.PluralRules.prototype Intl.RelativeTimeFormat.prototype Intl.ListFormat.prototype`
)

// listFunctions is a case that gives the public functions of each owner. It names the globals that the bundler adds.
const listFunctions = `%s
const owners = { %s };
const added = [CompressionStream, MessageChannel, crypto.subtle.importKey, "XMLHttpRequest"];
const keysOf = (object) => (object ? [...Object.getOwnPropertyNames(object), ...keysOf(Object.getPrototypeOf(object))] : []);
function isPublicFunction(owner, name) {
  try {
    return !name.startsWith("_") && typeof owner[name] === "function";
  } catch {
    return false;
  }
}
const namesOf = (owner) => [...new Set(keysOf(owner))].filter((name) => isPublicFunction(owner, name));
const entries = Object.entries(owners).map(([name, owner]) => [name, namesOf(owner)]);
export default () => added && Object.fromEntries(entries);`

// TestMissingMembersAreListed checks the list by which a missing function throws its own name, and validate warns.
func TestMissingMembersAreListed(t *testing.T) {
	var imports, owners strings.Builder
	for index, name := range strings.Fields(modules) {
		fmt.Fprintf(&imports, "import module%d from 'node:%s';\n", index, name)
		fmt.Fprintf(&owners, "'node:%s': module%d, ", name, index)
	}
	for name := range strings.FieldsSeq(globals) {
		fmt.Fprintf(&owners, "%q: %[1]s, ", name)
	}
	dir, url := newPackage(t, fmt.Sprintf(listFunctions, &imports, &owners)), site(t)
	var ofNode, ofGuest map[string][]string
	testenv.OK(t, json.Unmarshal([]byte(underNode(t, dir, url)), &ofNode))
	testenv.OK(t, json.Unmarshal([]byte(inSandbox(t, newPool(t), dir, url)), &ofGuest))

	list, err := os.ReadFile(filepath.Join(testenv.Root(), "runtime", "internal", "bundle", "modules", "missing.txt"))
	testenv.OK(t, err)
	listed := map[string][]string{}
	for line := range strings.Lines(string(list)) {
		fields := strings.Fields(line)
		listed[fields[0]] = append(listed[fields[0]], fields[1:]...)
	}
	// The list is of Node 20's members, and of those that people are known to want from later ones.
	version, err := exec.Command("node", "--version").Output()
	testenv.OK(t, err)
	isNewerNode := string(version) >= "v21"
	for _, owner := range slices.Sorted(maps.Keys(ofNode)) {
		// Node's -e makes each module global too.
		unlisted := slices.DeleteFunc(ofNode[owner], func(name string) bool {
			isModule := owner == "globalThis" && (name == "require" || slices.Contains(strings.Fields(modules), name))
			return isModule || slices.Contains(ofGuest[owner], name) || slices.Contains(listed[owner], name)
		})
		if len(unlisted) > 0 && !isNewerNode {
			t.Errorf("missing.txt lacks: %s %s", owner, strings.Join(unlisted, " "))
		}
		for _, name := range listed[owner] {
			if slices.Contains(ofGuest[owner], name) {
				t.Errorf("missing.txt lists %s %s, which a guest has", owner, name)
			}
		}
	}
}
