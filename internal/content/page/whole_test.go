package page

import (
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestContentStaysAndMenusGo checks that each KEEP of a page is in its Markdown, and no DROP.
func TestContentStaysAndMenusGo(t *testing.T) {
	const prose = "<p>The keeper opens the paddles with <code>fill()</code>, and waits until the levels match. KEEP</p>"
	links := func(text string, count int) string {
		return strings.Repeat(`<li><a href="other.html">A page on `+text+`</a> <small>fn</small></li>`, count)
	}
	menu, text := "<ul>"+links("DROP", 500)+"</ul>", "<div><h2>KEEP</h2>"+prose+prose+"</div>"
	for name, source := range map[string]string{
		"a long menu before":           "<div>" + menu + "</div>" + text,
		"a menu under the site's name": "<div><h1>DROP</h1>" + menu + "</div>" + text,
		"a menu in a table":            "<table><tr><td>" + menu + "<td>" + text + "</table>",
		"a menu after, with this page": `<div><h1>KEEP</h1>` + prose + prose + `</div><div><ul>` + links("DROP", 500) +
			`<li class="current"><a href="">DROP</a></ul></div>`,
		"a chapter that is a list": "<div><h1>KEEP</h1>" + prose + "<ul>" + links("KEEP", 500) + "</ul></div>",
		"a title that is no heading": `<title>Canal: The KEEP class reference</title><div class="header">` +
			`<a href="all.html">DROP</a><div>The KEEP class reference</div></div><div>` + prose + text + prose + "</div>",
		"a very long manual": "<nav>" + menu + "</nav><main><h1>KEEP</h1>" +
			strings.Repeat("<dl><dt><code>KEEP(x)</code><dd>"+prose+"</dl>", 3000) + "</main><footer>DROP</footer>",
		"sections named as furniture": `<main><h1>KEEP</h1>` + prose + `<section id="cookies"><h2>Cookies</h2>` + prose +
			`</section><section id="related-projects"><h2>Related projects</h2><ul>` + links("KEEP", 4) + "</ul></section>",
	} {
		t.Run(name, func(t *testing.T) {
			read, err := FromHTML(meter.Unlimited(t.Context()), source, "")
			testenv.OK(t, err)
			body := source[strings.Index(source, "</title>")+1:]
			testenv.Equal(t, strings.Count(read.Markdown, "KEEP"), strings.Count(body, "KEEP"))
			testenv.Equal(t, strings.Count(read.Markdown, "DROP"), 0)
		})
	}
}
