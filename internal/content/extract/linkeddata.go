package extract

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// linkedData is what a page's JSON-LD says about its subject, in the
// vocabulary of schema.org.
type linkedData struct {
	headline, author, published string
	// body is the text of an article, which may be HTML.
	body string
}

// maxLinkedBytes bounds a script that is read, since its values can take forty times the memory.
const maxLinkedBytes = 256 << 10

// read adds the facts of one script. Pages often carry broken JSON, which says
// nothing.
func (l *linkedData) read(script string) {
	var value any
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if len(script) <= maxLinkedBytes && json.Unmarshal([]byte(script), &value, lenient) == nil {
		l.add(value)
	}
}

func (l *linkedData) add(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			l.add(item)
		}
	case map[string]any:
		l.headline = cmp.Or(l.headline, names(v["headline"]))
		l.author = cmp.Or(l.author, names(v["author"]))
		l.published = cmp.Or(l.published, names(v["datePublished"]))
		if body, ok := v["articleBody"].(string); ok {
			l.body = cmp.Or(l.body, body)
		}
		l.add(v["@graph"])
		l.add(v["mainEntity"])
	}
}

// names reads a property that is a text, a thing with a name, or a list of those.
func names(value any) string {
	switch v := value.(type) {
	case string:
		return dom.OneLine(html.UnescapeString(v))
	case map[string]any:
		return names(v["name"])
	case []any:
		var all []string
		for _, item := range v {
			if name := names(item); name != "" {
				all = append(all, name)
			}
		}
		return strings.Join(all, ", ")
	}
	return ""
}
