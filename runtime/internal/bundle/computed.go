package bundle

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// computedImport matches a call such as import(`./locales/${name}.js`), up to its first computed part.
var computedImport = sync.OnceValue(func() *regexp.Regexp {
	const (
		call     = `\b(import|require)\(\s*(?:/\*[^*]*\*/\s*)*`
		template = "`(\\.\\.?/[^`$]*)\\$\\{"
		sum      = "[\"'`](\\.\\.?/[^\"'`\n]*)[\"'`]\\s*\\+"
	)
	return regexp.MustCompile(call + "(?:" + template + "|" + sum + ")")
})

// mayHaveComputedImport spares most files a search of their whole text.
func mayHaveComputedImport(source string) bool {
	const maxCallBytes = 256
	for after := range strings.SplitSeq(source, "require(") {
		if computedImport().MatchString("require(" + after[:min(len(after), maxCallBytes)]) {
			return true
		}
	}
	return strings.Contains(source, "import(")
}

// expandComputedImports turns each import of a computed relative path into a
// choice among the package's files that the path could name. esbuild would
// look for them on the disk.
func (r *resolver) expandComputedImports(file, source string) string {
	if !mayHaveComputedImport(source) {
		return source
	}
	var choosers strings.Builder
	count := 0
	source = computedImport().ReplaceAllStringFunc(source, func(call string) string {
		match := computedImport().FindStringSubmatch(call)
		verb, prefix := match[1], match[2]+match[3]
		count++
		chooser := fmt.Sprintf("__%s%d", verb[:3], count)
		modifier := map[string]string{"import": "async "}[verb]
		fmt.Fprintf(&choosers, "\n%sfunction %s(name) { switch (name) {", modifier, chooser)
		start := strings.TrimSuffix(path.Join(path.Dir(file), prefix+"*"), "*")
		for _, candidate := range slices.Sorted(maps.Keys(r.files)) {
			rest, ok := strings.CutPrefix(candidate, start)
			extension := path.Ext(rest)
			if ok && slices.Contains(extensions, extension) && !strings.Contains(rest, "node_modules/") {
				name, stem := quote(prefix+rest), quote(strings.TrimSuffix(prefix+rest, extension))
				fmt.Fprintf(&choosers, " case %s: case %s: return %s(%[1]s);", name, stem, verb)
			}
		}
		fmt.Fprintf(&choosers, " } %s }", throwNotFound("`cannot find the module \"${name}\"`"))
		return chooser + call[len(verb):]
	})
	return source + choosers.String()
}

// A computed path can be spelt in ways that only a parser knows. esbuild then searches the disk, and cannot
// be told not to. Each outcome of that search fails the build in the same words, so none tells what is there.
const (
	// spaceDisk is the namespace of a file that the search found.
	spaceDisk = "file"
	// emptySearch is the ID of the message for a search that found none.
	emptySearch = "empty-glob"
)

var errOnDisk = errors.New("the file is on the disk")

func isFromDiskSearch(message api.Message) bool {
	cause, _ := message.Detail.(error)
	hasNoFolder := strings.HasPrefix(message.Text, "Could not resolve ")
	return errors.Is(cause, errOnDisk) || message.ID == emptySearch || hasNoFolder
}

// unexpandedImport names no place, since which of several is reported could depend on the disk.
func unexpandedImport() response {
	return response{
		Problem: "it imports a computed path in a form that cannot be bundled",
		Hint:    `write such a call plainly, as in import("./locales/" + name)`,
	}
}
