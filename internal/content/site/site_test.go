package site

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

func at(t *testing.T, location string) Address {
	t.Helper()
	if strings.HasPrefix(location, "/") {
		location = "https://example.com" + location
	}
	address, err := Parse(location)
	testenv.OK(t, err)
	return address
}

func TestKeys(t *testing.T) {
	// Each row has the spellings of one page.
	pages := [][]string{
		{"/docs/", "/docs", "/docs/index.html", "/docs/#top", "/docs/?", "/docs/?utm_source=x", "/a/../docs//", "/%64ocs/", "/docs/#/"},
		{"/docs/a.html", "/docs/a.html.md", "HTTP://EXAMPLE.COM:80/docs/a.html"},
		{"/docs/A.html"},
		{"/docs/?a=1&b=2", "/docs/?b=2&a=%31"},
		{"/docs/?a=2&b=1"},
		{"/docs/é", "/docs/%c3%a9", "/docs/%C3%A9"},
		{"/docs/a/b"},
		{"/docs/a%2Fb", "/docs/a%2fb"},
		{"/docs/#/guide", "/docs/index.html#!/guide", "/docs/#/guide?id=setup"},
	}
	keys := map[string]bool{}
	for _, spellings := range pages {
		keys[at(t, spellings[0]).Key()] = true
		for _, spelling := range spellings {
			testenv.Equal(t, at(t, spelling).Key(), at(t, spellings[0]).Key())
		}
	}
	testenv.Equal(t, len(keys), len(pages))
}

func TestScopes(t *testing.T) {
	for _, c := range []struct{ start, link, folder string }{
		{"/", "/a", "/"},
		{"/docs/", "/blog/", "/docs/"},
		{"/docs/intro.html?x=1", "/docs/b.html", "/docs/"},
		{"/docs/intro", "/docs/intro/", "/docs/"},
		{"/docs", "/docs/intro", "/docs/"},
		{"/docs", "https://other.example.com/docs/intro", "/"},
	} {
		testenv.Equal(t, ScopeOf(at(t, c.start), []Address{at(t, c.link)}).Folder, at(t, c.folder))
	}
	scope := ScopeOf(at(t, "/docs/"), nil)
	for location, isHeld := range map[string]bool{
		"/docs": true, "/docs/a/b": true, "http://example.com/docs/a": true,
		"/docs2/": false, "/docs/../admin": false, "/docs/%2e%2e/admin": false,
		"https://example.com:8443/docs/": false, "https://a.example.com/docs/": false,
	} {
		testenv.Equal(t, fmt.Sprint(location, scope.Holds(at(t, location))), fmt.Sprint(location, isHeld))
	}
}

func TestRobots(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ text, allowed, refused string }{
		{all + "Disallow: /a", "/b /A", "/a /ab /a/b /%61"},
		{all + "Disallow:", "/a", ""},
		{"Disallow: /", "/a", ""},
		{all + "Disallow: /a\nAllow: /a/b", "/a/b/c", "/a/c"},
		{all + "Disallow: /a\nAllow: /a", "/a", ""},
		{all + "Disallow: /*.pdf$\nDisallow: /*?*sort=\nDisallow: /x$", "/a.pdf.html /sort= /xy", "/a.pdf.pdf /a?b&sort=1 /x"},
		{all + "Disallow: /é", "/e", "/%c3%a9"},
		{all + "Disallow: /\n\nUser-agent: Grotto/1.0\nDisallow: /a", "/b", "/a"},
		{all + "Disallow: /\nUser-agent: grotto\nDisallow:", "/a", ""},
		{"User-agent: grottobot\nDisallow: /", "/a", ""},
		{all + "User-agent: other\nDisallow: /a\nUser-agent: other\nDisallow: /b\n" + all + "Disallow: /c", "/b", "/a /c"},
		{"\ufeffUSER-AGENT : * # all\r\n\r\ndisallow:\t/a  # not this\rDisallow: /b", "/c", "/a /b"},
	} {
		robots := ParseRobots(c.text)
		for locations, isAllowed := range map[string]bool{c.allowed: true, c.refused: false} {
			for location := range strings.FieldsSeq(locations) {
				if robots.Allows(at(t, location)) != isAllowed {
					t.Errorf("%q allows %s: want %v", c.text, location, isAllowed)
				}
			}
		}
	}
	robots := ParseRobots("Sitemap: https://example.com/s.xml\nUser-agent: other\nCrawl-delay: 9\n" + all + "Crawl-delay: 1.5")
	testenv.Equal(t, robots.Delay, 1500*time.Millisecond)
	testenv.Equal(t, fmt.Sprint(robots.Sitemaps), "[https://example.com/s.xml]")
}

func TestSitemaps(t *testing.T) {
	for text, want := range map[string]string{
		`<?xml version="1.0" encoding="ISO-8859-1"?><urlset xmlns="x"><url><loc> a?b&amp;c&d </loc>` +
			`<image:image><image:loc>i</image:loc></image:image></url><url><loc><![CDATA[e]]></loc></url>`: "{[a?b&c&d e] [] false}",
		`<sitemapindex><sitemap><loc>s</loc></sitemap></sitemapindex>`:                "{[] [s] false}",
		`<!DOCTYPE x [<!ENTITY a "aaaa">]><urlset><url><loc>&a;</loc></url></urlset>`: "{[&a;] [] false}",
		"https://a/\r\n\r\nhttps://b/":                                                "{[https://a/ https://b/] [] false}",
		"<!doctype html><p>Not found</b></div>":                                       "{[] [] false}",
	} {
		testenv.Equal(t, fmt.Sprint(ParseSitemap(text)), want)
	}
	long := ParseSitemap(strings.Repeat("https://a/\n", MaxSitemapURLs+1))
	testenv.Equal(t, long.IsCut && len(long.Pages) == MaxSitemapURLs, true)
}
