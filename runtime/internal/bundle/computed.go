package bundle

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// computedImport matches a call such as import(`./locales/${name}.js`), up to its first computed part.
var computedImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\b(import|require)\\(\\s*(?:`(\\.\\.?/[^`$]*)\\$\\{|[\"'](\\.\\.?/[^\"'\n]*)[\"']\\s*\\+)")
})

// expandComputedImports turns each import of a computed relative path into a
// choice among the package's files that the path could name. esbuild would
// look for them on the disk.
func (r *resolver) expandComputedImports(file, source string) string {
	signs := []string{"import(", "require(`", `/" +`, `/' +`}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(source, sign) }) {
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
