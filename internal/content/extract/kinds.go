package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/internal/content/dom"
)

// kinds holds, for each row of kindTypes, whether a page's structured data has one of its types.
type kinds [len(kindTypes)]bool

const (
	kindNews = iota + 1
	kindThread
	kindProduct
)

// kindTypes are the endings of types of schema.org.
var kindTypes = [...][]string{
	{"Article", "BlogPosting"},
	kindNews:    {"NewsArticle"},
	kindThread:  {"DiscussionForumPosting", "QAPage"},
	kindProduct: {"Product", "ProductGroup"},
	{"CollectionPage", "ItemList"},
	{"FAQPage"},
	{"Service", "LocalBusiness"},
	// Open Graph's types follow.
	{"article"},
	{"product", "product.group"},
}

func kindsOf(doc *html.Node) (found kinds) {
	note := func(name string) {
		for kind, endings := range kindTypes {
			for _, ending := range endings {
				found[kind] = found[kind] || strings.HasSuffix(name, ending)
			}
		}
	}
	for n := range doc.Descendants() {
		if itemType := dom.Attr(n, "itemtype"); itemType != "" {
			note(itemType)
		} else if n.DataAtom == atom.Meta && dom.Attr(n, "property") == "og:type" {
			note(dom.Attr(n, "content"))
		} else if n.DataAtom == atom.Script && n.FirstChild != nil && dom.Attr(n, "type") == "application/ld+json" {
			for _, rest := range strings.Split(n.FirstChild.Data, `"@type"`)[1:] {
				name, _, _ := strings.Cut(strings.TrimLeft(rest, ": \t\r\n[\""), `"`)
				note(name)
			}
		}
	}
	return found
}
