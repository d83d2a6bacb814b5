package results

import (
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	same := Canonical("https://a.test/p?a=1&b=2")
	for link := range strings.FieldsSeq(`http://WWW.a.test:80/p?b=2&a=1#x https://m.a.test/p?a=1&utm_source=x&b=2&gclid=1 https://a.test/amp/p?a=1&b=2 https://a.test/%70?a=1&b=2
		!https://a.test/P?a=1&b=2 !https://a.test/p?a=2&b=2 !https://a.test:81/p?a=1&b=2 !https://b.a.test/p?a=1&b=2`) {
		if link, differs := strings.CutPrefix(link, "!"); (Canonical(link) == same) == differs {
			t.Errorf("%s is %s", link, Canonical(link))
		}
	}
}

// FuzzCanonical checks that a kept URL is a web one on one line, and that a plain fragment never makes it another page.
func FuzzCanonical(f *testing.F) {
	f.Add("http://www.a.test/amp/%7e/?utm_x=1&b#c")
	f.Add("javascript:alert(1)")
	f.Fuzz(func(t *testing.T, link string) {
		kept := WebURL(link)
		page, _, _ := strings.Cut(kept, "#")
		if kept == "" || len(kept) > 1000 {
			return
		}
		if !strings.HasPrefix(kept, "http") || strings.ContainsAny(kept, " \n\x1b") || Canonical(page) != Canonical(page+"#part") {
			t.Errorf("%q is kept as %q, which is %q", link, kept, Canonical(kept))
		}
	})
}
