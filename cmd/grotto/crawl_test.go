//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/testenv"
)

// linkedSite serves a first page with some links, and for any other path a page that says its URL.
func linkedSite(t *testing.T, mux *http.ServeMux, links ...string) string {
	mux.HandleFunc("/docs/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>A page</title><p>This is %s</p>", r.RequestURI)
		if r.URL.Path == "/docs/" {
			for _, link := range links {
				fmt.Fprintf(w, `<a href="%s">on</a>`, link)
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/docs/"
}

func TestInterruptedCrawlPrintsWhatItHas(t *testing.T) {
	mux, isAsked := http.NewServeMux(), make(chan struct{})
	noteAsked := sync.OnceFunc(func() { close(isAsked) })
	mux.HandleFunc("/docs/slow/", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/docs/slow/2" {
			noteAsked()
		}
		<-r.Context().Done()
	})
	// Two pages are read at once, so the third link is asked for only once the first has been printed.
	command := newUser(t).command("grotto", "crawl", linkedSite(t, mux, "a", "slow/1", "slow/2"), "--json")
	var printed, warned strings.Builder
	command.Stdout, command.Stderr = &printed, &warned
	testenv.OK(t, command.Start())
	<-isAsked
	testenv.OK(t, command.Process.Signal(os.Interrupt))
	testenv.Equal(t, fmt.Sprint(command.Wait()), "exit status 130")

	var out job.CrawlOutput
	testenv.OK(t, json.Unmarshal([]byte(printed.String()), &out))
	testenv.Equal(t, fmt.Sprint(len(out.Pages), out.Unread, " "+string(out.StoppedBy)), "2 2 canceled")
	testenv.Holds(t, warned.String(), "it was interrupted")
}

func TestCrawlSavesPagesInsideItsFolder(t *testing.T) {
	u := newUser(t)
	start := linkedSite(t, http.NewServeMux(), "a.html", "a", "a?p=1", "mine", ".git/config", "x%2F..%2F..%2F..%2Fup")
	u.write("out/docs/mine.md", "The user's own notes")
	// A second crawl replaces the files of the first.
	for range 2 {
		listed := u.run("grotto", "crawl", start, "--out", "out", "--strategy", "bfs")
		testenv.Equal(t, strings.Join(strings.Fields(strings.ReplaceAll(listed, "out/docs/", "")), " "),
			"index.md a.md a-2.md a_p_1.md mine-2.md _.git/config.md x/_.._/_.._/_.._/up.md")
	}
	for name, want := range map[string]string{"mine.md": "The user's own notes", "a-2.md": "---\n\nThis is /docs/a\n"} {
		text, err := os.ReadFile(filepath.Join(u.dir, "out", "docs", name))
		testenv.OK(t, err)
		testenv.Holds(t, string(text), want)
	}
}
