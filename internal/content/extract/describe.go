package extract

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
)

// MaxKeywords bounds those of a page.
const MaxKeywords = 100

// A Description is what a page says about itself.
type Description struct {
	Title    string
	Metadata abi.Metadata
	// Article is the text that the page gives to search engines, which may be HTML. Few pages give one.
	Article string
}

// Describe returns the title and metadata that doc declares in its head and in
// JSON-LD. URLs are resolved against base, which may be nil. Dates are as the
// page wrote them.
func Describe(doc *html.Node, base *url.URL) Description {
	d := readDeclarations(doc)
	date := cmp.Or(
		d.meta["article:published_time"], d.linked.published, d.meta["datepublished"], d.meta["date"], d.meta["dc.date"])
	meta := abi.Metadata{
		Description:  d.description(),
		Author:       d.author(),
		Date:         date,
		Language:     cmp.Or(d.language, d.meta["content-language"], strings.ReplaceAll(d.meta["og:locale"], "_", "-")),
		OGImage:      webURL(base, cmp.Or(d.meta["og:image"], d.meta["twitter:image"])),
		OGType:       d.meta["og:type"],
		CanonicalURL: webURL(base, cmp.Or(d.canonical, d.meta["og:url"])),
		Keywords:     splitKeywords(cmp.Or(d.meta["keywords"], d.meta["news_keywords"])),
	}
	return Description{Title: d.title(), Metadata: meta, Article: d.linked.body}
}

// declarations are what a page says about itself. Where it says a thing twice,
// the first counts.
type declarations struct {
	meta      map[string]string // by lower-case name, property, itemprop or http-equiv
	linked    linkedData
	titleTag  *html.Node
	heading   *html.Node // the first h1
	language  string
	canonical string
}

func readDeclarations(doc *html.Node) *declarations {
	d := &declarations{meta: map[string]string{}}
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode || n.Namespace != "" {
			continue
		}
		switch n.DataAtom {
		case atom.Html:
			d.language = strings.TrimSpace(dom.Attr(n, "lang"))
		case atom.Title:
			d.titleTag = cmp.Or(d.titleTag, n)
		case atom.H1:
			d.heading = cmp.Or(d.heading, n)
		case atom.Meta:
			for _, key := range [...]string{"name", "property", "itemprop", "http-equiv"} {
				if name := strings.ToLower(dom.Attr(n, key)); name != "" && d.meta[name] == "" {
					d.meta[name] = dom.OneLine(dom.Attr(n, "content"))
				}
			}
		case atom.Link:
			if strings.EqualFold(dom.Attr(n, "rel"), "canonical") {
				d.canonical = cmp.Or(d.canonical, dom.Attr(n, "href"))
			}
		case atom.Script:
			if strings.EqualFold(dom.Attr(n, "type"), "application/ld+json") && n.FirstChild != nil {
				d.linked.read(n.FirstChild.Data)
			}
		}
	}
	return d
}

// title returns the page's own title, without the site's name where the page
// shows which part that is.
func (d *declarations) title() string {
	heading := dom.Text(d.heading)
	title := cmp.Or(d.meta["og:title"], dom.Text(d.titleTag), d.linked.headline, d.meta["twitter:title"], heading)
	site := d.meta["og:site_name"]
	for _, separator := range [...]string{" | ", " - ", " – ", " — ", " · ", " :: "} {
		if rest, ok := strings.CutSuffix(title, separator+site); ok {
			return rest
		}
		if i := strings.LastIndex(title, separator); i > 0 && title[:i] == heading {
			return heading
		}
	}
	return title
}

func (d *declarations) description() string {
	return cmp.Or(d.meta["description"], d.meta["og:description"], d.meta["twitter:description"])
}

func (d *declarations) author() string {
	for _, name := range [...]string{d.meta["author"], d.linked.author, d.meta["article:author"], d.meta["dc.creator"]} {
		// Open Graph has the address of a profile here, which is no name.
		if name != "" && !strings.Contains(name, "://") {
			return name
		}
	}
	return ""
}

// webURL resolves ref against base. It returns "" for anything but a web
// address, or a relative one when there is no base.
func webURL(base *url.URL, ref string) string {
	ref = strings.TrimSpace(ref)
	u, err := url.Parse(ref)
	if ref == "" || err != nil || u.IsAbs() && u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	if base != nil {
		u = base.ResolveReference(u)
	}
	return u.String()
}

func splitKeywords(list string) []string {
	var keywords []string
	for keyword := range strings.SplitSeq(list, ",") {
		if keyword = strings.TrimSpace(keyword); keyword != "" && len(keywords) < MaxKeywords {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}
