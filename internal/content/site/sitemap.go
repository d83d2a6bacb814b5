package site

import (
	"encoding/xml"
	"io"
	"strings"
)

const (
	// MaxSitemapURLs is the most URLs that the sitemap protocol allows in one file.
	MaxSitemapURLs = 50_000
	// maxSitemapDepth is deeper than any extension of the protocol nests. The parser keeps each open element.
	maxSitemapDepth = 16
)

// A Sitemap lists the URLs of pages, or else of other sitemaps.
type Sitemap struct {
	Pages, Sitemaps []string
	// IsCut says that it lists more than [MaxSitemapURLs], and the rest were not read.
	IsCut bool
}

// ParseSitemap reads a sitemap: XML, or else one URL on each line. It keeps what comes before a fault.
// Entities that the document declares are not expanded.
func ParseSitemap(text string) (sitemap Sitemap) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<") {
		sitemap.readXML(text)
		return sitemap
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "http") && !sitemap.add(&sitemap.Pages, line) {
			break
		}
	}
	return sitemap
}

// add reports whether there was room.
func (s *Sitemap) add(list *[]string, url string) bool {
	s.IsCut = len(s.Pages)+len(s.Sitemaps) == MaxSitemapURLs
	if !s.IsCut {
		*list = append(*list, strings.TrimSpace(url))
	}
	return !s.IsCut
}

func (s *Sitemap) readXML(text string) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// Sitemaps with a bare & in a URL are common.
	decoder.Strict = false
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, source io.Reader) (io.Reader, error) { return source, nil }
	lists := map[string]*[]string{"urlset/url/loc": &s.Pages, "sitemapindex/sitemap/loc": &s.Sitemaps}
	var open []string
	var content []byte
	for len(open) < maxSitemapDepth {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			open, content = append(open, token.Name.Local), content[:0]
		case xml.CharData:
			content = append(content, token...)
		case xml.EndElement:
			if token.Name.Local == "loc" {
				if list := lists[strings.Join(open, "/")]; list != nil && !s.add(list, string(content)) {
					return
				}
			}
			open = open[:len(open)-1]
		}
	}
}
