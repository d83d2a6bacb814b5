package pagecache

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

func TestFreshness(t *testing.T) {
	asked := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(offset time.Duration) string { return asked.Add(offset).Format(http.TimeFormat) }
	// Each response is judged a minute after it was asked for.
	for lines, isFresh := range map[string]bool{
		"":                                       false,
		"Last-Modified: " + at(-1000*time.Hour):  false,
		"Cache-Control: max-age=61":              true,
		"Cache-Control: max-age=60":              false,
		`Cache-Control: private, MAX-AGE="600"`:  true,
		"Cache-Control: max-age=99999999999999":  true,
		"Cache-Control: max-age=-1":              false,
		"Cache-Control: s-maxage=600":            false,
		"Cache-Control: max-age=600, no-cache":   false,
		"Cache-Control: max-age=600|Age: 550":    false,
		"Cache-Control: max-age=600|Age: 500":    true,
		"Cache-Control: max-age=600|Vary: *":     false,
		"Cache-Control: max-age=600|Vary: Agent": true,
		"Expires: " + at(time.Hour):              true,
		"Expires: 0":                             false,

		"Cache-Control: max-age=600|Cache-Control: no-store":      false,
		"Cache-Control: max-age=600|Date: " + at(-time.Hour):      false,
		"Cache-Control: max-age=0|Expires: " + at(time.Hour):      false,
		"Date: " + at(time.Hour) + "|Expires: " + at(time.Hour):   false,
		"Date: " + at(time.Hour) + "|Expires: " + at(2*time.Hour): true,
	} {
		header := http.Header{}
		for line := range strings.SplitSeq(lines, "|") {
			name, value, _ := strings.Cut(line, ": ")
			header.Add(name, value)
		}
		testenv.Equal(t, fmt.Sprint(lines, IsFresh(header, asked, asked.Add(time.Minute))), fmt.Sprint(lines, isFresh))
		// A clock that has been put back makes nothing fresh.
		testenv.Equal(t, IsFresh(header, asked, asked.Add(-time.Minute)), false)
	}
	testenv.Equal(t, Entry{FetchedAt: time.Now().Add(-9 * time.Minute)}.IsRecent(), true)
	testenv.Equal(t, Entry{FetchedAt: time.Now().Add(-10 * time.Minute)}.IsRecent(), false)
}

func put(c Cache, url string, size int) {
	c.Put(Pages, KeyOf([]byte(url)), Entry{URL: url, Head: []byte("{}"), Body: strings.Repeat("x", size)}, true)
}

func urlsOf(c Cache) string {
	var urls []string
	for entry := range c.All(Pages) {
		urls = append(urls, entry.URL)
	}
	slices.Sort(urls)
	return strings.Join(urls, " ")
}

func TestNoTenantPushesOutAnothersShare(t *testing.T) {
	dir := t.TempDir()
	store := NewStore(45_000, dir, 1<<20)
	modest, greedy := store.Of("modest"), store.Of("greedy")
	put(modest, "m", 10_000)
	for i := range 9 {
		put(greedy, fmt.Sprint(i), 10_000)
		greedy.Get(Pages, KeyOf([]byte("0")))
	}
	put(greedy, "huge", 50_000)
	testenv.Equal(t, urlsOf(modest)+", "+urlsOf(greedy)+", "+urlsOf(store.Of("")), "m, 0 7 8, ")
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	testenv.Equal(t, len(files), 0)

	store.Retain([]string{"modest"})
	testenv.Equal(t, urlsOf(modest)+", "+urlsOf(greedy), "m, ")
	testenv.OK(t, modest.Clear(func(Entry) bool { return true }))
	testenv.Equal(t, store.memory.bytes+len(store.memory.owners), 0)
}

func TestDamagedFilesAreDoneWithout(t *testing.T) {
	dir := t.TempDir()
	c := NewStore(0, dir, 1<<20).Of("")
	put(c, "a", 100)
	put(c, "b", 100)
	path := filepath.Join(dir, string(Pages), string(KeyOf([]byte("a"))))
	sound, err := os.ReadFile(path)
	testenv.OK(t, err)
	other, err := os.ReadFile(filepath.Join(dir, string(Pages), string(KeyOf([]byte("b")))))
	testenv.OK(t, err)
	damages := [][]byte{other}
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		damages = append(damages, flipped, sound[:i])
	}
	for _, damaged := range damages {
		testenv.OK(t, os.WriteFile(path, damaged, 0o600))
		testenv.Equal(t, urlsOf(c), "b")
	}
	put(c, "a", 100)
	testenv.Equal(t, urlsOf(c), "a b")

	// A folder that cannot be made leaves the memory.
	c = NewStore(1<<20, path, 1<<20).Of("")
	put(c, "c", 100)
	testenv.Equal(t, urlsOf(c), "c")
}

func TestTheDiskIsBounded(t *testing.T) {
	dir := t.TempDir()
	c := NewStore(0, dir, 100_000).Of("")
	for i := range 20 {
		put(c, fmt.Sprint(i), 10_000)
	}
	// The folder is trimmed at most once a minute.
	long := time.Now().Add(-time.Hour)
	testenv.OK(t, os.Chtimes(filepath.Join(dir, string(Pages), "pruned"), long, long))
	put(c, "last", 100)
	testenv.Equal(t, len(strings.Fields(urlsOf(c))), 3)
}
