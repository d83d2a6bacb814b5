package bundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json"
)

// An extra is a file of modules/extras. It runs before a package that mentions one
// of its words, so that a package which does not pays nothing for it.
type extra struct {
	name, words string
	// module, if set, is a module of Node's that the package must also import.
	module string
	// counts, if set, chooses among the mentions.
	counts func(mention) bool
}

func extras() []extra {
	return []extra{
		{name: "stack", words: "stack", counts: func(m mention) bool {
			return m.isUnpacked || m.owner != "" && m.owner != "this." || dependencyOf(m.file) == ""
		}},
		{name: "stack", words: "captureStackTrace", counts: func(m mention) bool { return dependencyOf(m.file) == "" }},
		{
			name: "last-match", words: "$1 $2 $3 $4 $5 $6 $7 $8 $9 lastMatch leftContext rightContext",
			counts: func(m mention) bool { return strings.HasSuffix(m.owner, "RegExp.") },
		},
		{name: "subtle", words: "CryptoKey importKey generateKey"},
		{name: "compression", words: "CompressionStream DecompressionStream"},
		{name: "messages", words: "MessageChannel MessageEvent MessagePort"},
		// axios would prefer it to fetch, with which it can do more.
		{name: "xhr", words: "XMLHttpRequest", counts: func(m mention) bool { return dependencyOf(m.file) != "axios" }},
		{name: "node-keys", module: "crypto", words: `KeyObject createSecretKey createPrivateKey createPublicKey
			createSign createVerify sign verify generateKeyPair generateKeyPairSync diffieHellman publicEncrypt
			privateDecrypt createCipheriv createDecipheriv getCiphers pbkdf2 pbkdf2Sync hkdf hkdfSync`},
	}
}

// asyncContext is the word for which a package's async functions are rewritten: see modules/async_hooks.js.
const asyncContext = "AsyncLocalStorage"

// wordsOfInterest returns the words that decide what is added to a package, and what it is warned of.
func wordsOfInterest() map[string]bool {
	words := map[string]bool{asyncContext: true}
	for _, e := range extras() {
		for word := range strings.FieldsSeq(e.words) {
			words[word] = true
		}
	}
	for _, member := range missingMembers() {
		words[member.name] = true
	}
	return words
}

func (e extra) isNeeded(used usage, imported imports) bool {
	if e.module != "" && imported[e.module] == nil {
		return false
	}
	return slices.ContainsFunc(strings.Fields(e.words), func(word string) bool {
		return slices.ContainsFunc(used[word], func(m mention) bool { return e.counts == nil || e.counts(m) })
	})
}

// preamble returns the code that must run before a package. It ends with a line break.
func preamble(used usage, imported imports) (string, error) {
	var entry strings.Builder
	for _, e := range extras() {
		if e.isNeeded(used, imported) {
			fmt.Fprintf(&entry, "require(%q);", "./extras/"+e.name+".js")
		}
	}
	missing := [][2]string{}
	for _, member := range missingMembers() {
		if member.needsStub(used, imported) {
			missing = append(missing, [2]string{member.owner, member.name})
		}
	}
	if len(missing) > 0 {
		entry.WriteString(`require("./extras/missing.js");`)
	}
	list, err := json.Marshal(missing)
	declaration := fmt.Sprintf("const __extras = { members: {}, missing: %s };\n", list)
	if entry.Len() == 0 || err != nil {
		return declaration, err
	}
	// It needs no files of the package's.
	result := api.Build(api.BuildOptions{
		Stdin:            &api.StdinOptions{Contents: entry.String()},
		Bundle:           true,
		Format:           api.FormatIIFE,
		Target:           api.ES2023,
		TsconfigRaw:      "{}",
		Banner:           map[string]string{"js": declaration},
		MinifyWhitespace: true,
		MinifySyntax:     true,
		Plugins: []api.Plugin{{Name: "extras", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, resolveOwn)
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, loadOwn)
		}}},
	})
	if len(result.Errors) > 0 {
		return "", fmt.Errorf("bundling the extras: %s", result.Errors[0].Text)
	}
	return string(result.OutputFiles[0].Contents), nil
}
