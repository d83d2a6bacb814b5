package core

import (
	"cmp"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/runtime/internal/pagecache"
)

// A CacheMode says which copy of its page a call may be given, if the [Pool] keeps pages.
type CacheMode int

// The modes. In each, what is fetched is kept for later calls.
const (
	// CacheByHTTP takes a copy that HTTP's rules for a private cache allow.
	CacheByHTTP CacheMode = iota
	// CacheRecent also takes any copy from the last ten minutes. It is for reading on in a page.
	CacheRecent
	// CacheRefresh takes none.
	CacheRefresh
)

// A CachedPage is a page that a fetch has returned.
type CachedPage struct {
	abi.Page
	FetchedAt time.Time
}

// A storedPage is the head of a cache entry, whose body is the text that a fetch returned.
type storedPage struct {
	// Page has no Markdown. It is nil if the plugin gave only text.
	Page *abi.Page `json:"page"`
	// Settings stands for the options under which it was fetched, and Readers for the plugins that could have read it.
	// Only under both would the same call be allowed again, and give the same text.
	Settings     pagecache.Key `json:"settings"`
	Readers      pagecache.Key `json:"readers"`
	PrivatePages []string      `json:"private_pages,omitempty"`
	IsPublic     bool          `json:"public"`
	IsNoStore    bool          `json:"no_store,omitzero"`
}

func (c *call) caching() guard.Caching {
	mode := c.request.Cache
	return guard.Caching{Cache: c.engine.cache, TakesRecent: mode == CacheRecent, Refreshes: mode == CacheRefresh}
}

// keyOf returns a key that stands for some values, which are plain data.
func keyOf(values ...any) pagecache.Key {
	encoded, _ := json.Marshal(values, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return pagecache.KeyOf(encoded)
}

// settingsKey stands for all of some options that the permission model reads.
func settingsKey(options Options) pagecache.Key {
	values := []any{options.Config, options.Policies, options.Render}
	for _, p := range options.Packages {
		values = append(values, p.Name, p.Hash, p.Grant)
	}
	return keyOf(values...)
}

// readersKey stands for who asks for a page, and for the code of each plugin that could read it.
func (v *invocation) readersKey() pagecache.Key {
	values := []any{v.call.request.Remote, v.name, v.plugin.Hash}
	if registry, err := v.call.registry(catalog.Presume); err == nil {
		for _, info := range registry.Infos() {
			if info.Kind == abi.KindExtractor || info.Kind == abi.KindParse {
				values = append(values, info.Name, registry.Plugin(info.Name, info.Kind).Hash)
			}
		}
	}
	return keyOf(values...)
}

// fetchAndKeep runs a fetch for the user, unless that reads on in a page which it has just returned.
func (v *invocation) fetchAndKeep(in abi.Input, fetch func() (abi.Output, error)) (abi.Output, error) {
	request, session := v.call.request, v.call.loader.Session
	cache := session.Cache()
	if !cache.Keeps(true) {
		return fetch()
	}
	key := pageKey(in)
	// A link is judged by where it was found, so it has only the responses, of which each hop is judged afresh.
	mayReadOn := request.Cache == CacheRecent && request.Link == nil && in.Format != abi.FormatHTML && !in.Read.AllLinks
	if mayReadOn {
		if out, stored, isFound := v.recall(key); isFound {
			v.scope.RecordCachedPage()
			return out, session.HoldPrivatePages(stored.PrivatePages)
		}
	}
	out, err := fetch()
	if err != nil {
		return out, err
	}
	trail := session.KeepResponses()
	if out.Page != nil && trail.IsCached && !out.Page.Rendered {
		out.Page.Cached = true
	}
	if in.Format != abi.FormatHTML && cache.Keeps(trail.IsPublic) {
		v.keepPage(key, in.URL, out, trail)
	} else if in.Format != abi.FormatHTML && trail.IsNoStore {
		cache.Delete(pagecache.Pages, key)
	}
	return out, nil
}

// pageKey stands for all of a fetch's input that bears on its Markdown.
func pageKey(in abi.Input) pagecache.Key {
	in.Format, in.Read.AllLinks = "", false
	if target, err := policy.ParseTarget(http.MethodGet, in.URL, ""); err == nil {
		_, fragment, _ := strings.Cut(in.URL, "#")
		in.URL = target.URL().String()
		if dom.IsRoute(fragment) {
			in.URL += "#" + fragment
		}
	}
	return keyOf(in)
}

// recall returns the page that the same fetch has returned of late, if it would be allowed and read as it was then.
func (v *invocation) recall(key pagecache.Key) (out abi.Output, stored storedPage, isFound bool) {
	entry, isFound := v.call.engine.cache.Get(pagecache.Pages, key)
	if !isFound || !entry.IsRecent() || json.Unmarshal(entry.Head, &stored, jsontext.AllowInvalidUTF8(true)) != nil {
		return out, stored, false
	}
	if stored.Settings != v.call.generation.settingsKey() || stored.Readers != v.readersKey() {
		return out, stored, false
	}
	if stored.Page != nil {
		stored.Page.Markdown, stored.Page.Cached = entry.Body, true
	}
	return abi.Output{Text: entry.Body, Page: stored.Page}, stored, true
}

func (v *invocation) keepPage(key pagecache.Key, url string, out abi.Output, trail guard.Trail) {
	stored := storedPage{
		Settings: v.call.generation.settingsKey(), Readers: v.readersKey(),
		PrivatePages: v.call.loader.Session.PrivatePages(), IsPublic: trail.IsPublic, IsNoStore: trail.IsNoStore,
	}
	if out.Page != nil {
		stored.Page = new(*out.Page)
		stored.Page.Markdown = ""
		url = cmp.Or(out.Page.URL, url)
	}
	head, err := json.Marshal(stored, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err == nil {
		entry := pagecache.Entry{URL: url, FetchedAt: cmp.Or(trail.FetchedAt, time.Now()), Head: head, Body: out.Text}
		v.call.engine.cache.Put(pagecache.Pages, key, entry, trail.IsPublic)
	}
}

// CachedPages yields the pages that this engine's fetches have left in the cache, in no order. One that was
// read in several ways comes once for each. It leaves out those that the engine's options may no longer allow.
func (e *Engine) CachedPages() iter.Seq[CachedPage] {
	generation := e.current.Load()
	return func(yield func(CachedPage) bool) {
		for entry := range e.cache.All(pagecache.Pages) {
			var stored storedPage
			if json.Unmarshal(entry.Head, &stored, jsontext.AllowInvalidUTF8(true)) != nil || stored.IsNoStore {
				continue
			}
			isSameSettings := stored.Settings == generation.settingsKey()
			if !generation.guard.Model.MayListCached(entry.URL, stored.IsPublic, isSameSettings) {
				continue
			}
			page := CachedPage{Page: *cmp.Or(stored.Page, new(abi.Page)), FetchedAt: entry.FetchedAt}
			page.URL, page.Markdown = entry.URL, entry.Body
			if !yield(page) {
				return
			}
		}
	}
}

// ClearCache removes from this engine's cache all that is kept for the URLs that match.
func (e *Engine) ClearCache(matches func(url string, fetchedAt time.Time) bool) error {
	return e.cache.Clear(func(entry pagecache.Entry) bool { return matches(entry.URL, entry.FetchedAt) })
}
