// Package site reads what a web site says about itself, in robots.txt and its sitemaps,
// and says which URLs are pages of one part of it. It makes no request.
package site

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/policy"
)

// An Address is a URL as it would be requested.
type Address struct {
	policy.Target
	// route is the fragment, if that names a page of a single-page site.
	route string
}

// Parse reads an absolute http or https URL.
func Parse(text string) (Address, error) {
	target, err := policy.ParseTarget(http.MethodGet, text, "")
	_, fragment, _ := strings.Cut(text, "#")
	if !dom.IsRoute(fragment) {
		fragment = ""
	}
	return Address{target, fragment}, err
}

func (a Address) String() string {
	if a.route == "" {
		return a.URL().String()
	}
	return a.URL().String() + "#" + a.route
}

// Key is the same for the usual spellings of one page of a site. It need not lead anywhere.
func (a Address) Key() string {
	// A site that has an llms.txt offers each page again, with .md added.
	key := strings.TrimSuffix(normalEscapes(a.Path), ".md")
	if slices.Contains([]string{"index", "index.html", "index.htm", "index.php"}, path.Base(key)) {
		key = path.Dir(key)
	}
	key = path.Clean(key)
	parameters := slices.DeleteFunc(strings.Split(normalEscapes(a.Query), "&"), namesNoPage)
	slices.Sort(parameters)
	// A route's own query names a heading.
	route, _, _ := strings.Cut(a.route, "?id=")
	return key + "?" + strings.Join(parameters, "&") + "#" + strings.Trim(route, "/!")
}

// namesNoPage reports whether a query's parameter only tracks the reader.
func namesNoPage(parameter string) bool {
	name, _, _ := strings.Cut(strings.ToLower(parameter), "=")
	trackers := []string{"", "fbclid", "gclid", "msclkid", "mc_cid", "mc_eid", "_ga", "_gl", "phpsessid", "jsessionid"}
	return strings.HasPrefix(name, "utm_") || slices.Contains(trackers, name)
}

// normalEscapes gives text one spelling, as RFC 3986 does: letters, digits and -._~ are
// not escaped, all that is not ASCII is, and escapes are in upper case.
func normalEscapes(text string) string {
	var normal strings.Builder
	for i := 0; i < len(text); i++ {
		char := text[i : i+1]
		if char == "%" && i+2 < len(text) {
			if plain, err := url.PathUnescape(text[i : i+3]); err == nil {
				normal.WriteString(strings.ReplaceAll(url.QueryEscape(plain), "+", "%20"))
				i += 2
				continue
			}
		}
		if char[0] >= 0x80 {
			char = url.QueryEscape(char)
		}
		normal.WriteString(char)
	}
	return normal.String()
}

// notPages are the extensions of the files that have no text to read.
const notPages = " .7z .apk .avi .avif .bin .bmp .bz2 .css .deb .dmg .eot .exe .flac .gif .gz .ico .iso .jar .jpeg .jpg " +
	".map .mov .mp3 .mp4 .msi .ogg .otf .pkg .png .rar .rpm .svg .tar .tgz .tif .tiff .ttf .wasm .wav .webm .webp .whl " +
	".woff .woff2 .xz .zip .zst "

// MayBePage reports whether an address does not name a picture, an archive or the like.
func (a Address) MayBePage() bool {
	extension := strings.ToLower(path.Ext(a.Path))
	return extension == "" || !strings.Contains(notPages, " "+extension+" ")
}

// A Scope is one folder of one site, with the folders inside it.
type Scope struct {
	// Folder has a path that ends with a slash.
	Folder Address
}

// ScopeOf returns the folder that a page is in. A page such as /docs is itself
// taken for a folder, if one of its links leads inside that.
func ScopeOf(start Address, links []Address) Scope {
	at := func(folder string) Scope {
		target := start.Target
		target.Path, target.Query = folder, ""
		return Scope{Address{Target: target}}
	}
	own := at(strings.TrimSuffix(start.Path, "/") + "/")
	isInside := func(link Address) bool { return own.Holds(link) && len(link.Path) > len(own.Folder.Path) }
	if slices.ContainsFunc(links, isInside) {
		return own
	}
	return at(start.Path[:strings.LastIndex(start.Path, "/")+1])
}

// Holds reports whether an address is in the folder, or is the folder.
func (s Scope) Holds(a Address) bool {
	return policy.IsSameSite(s.Folder.Target, a.Target) &&
		strings.HasPrefix(normalEscapes(a.Path)+"/", normalEscapes(s.Folder.Path))
}

// Own returns an address of the site with the folder's scheme, since pages on https often link to their site by http.
func (s Scope) Own(a Address) Address {
	a.Scheme, a.Port = s.Folder.Scheme, s.Folder.Port
	return a
}

// Places returns where a site may keep a file such as sitemap.xml: in the folder, and at its root.
func (s Scope) Places(name string) []Address {
	inFolder, atRoot := s.Folder, s.Folder
	inFolder.Path, atRoot.Path = s.Folder.Path+name, "/"+name
	return slices.Compact([]Address{inFolder, atRoot})
}
