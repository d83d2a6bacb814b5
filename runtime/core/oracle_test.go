package core

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// observer returns all that a guest can learn from some responses: their headers, each chunk, and any error.
const observer = `
	const seen = [process.env.KEY];
	await fetch("https://api.example.com/", { headers: { authorization: process.env.KEY } });
	for (const url of input.split(" ")) {
		try {
			const response = await fetch(url);
			seen.push(response.url, response.status, response.statusText, response.headers.get("x-guess"));
			for await (const chunk of response.body) seen.push(new TextDecoder().decode(chunk));
		} catch (error) {
			seen.push(error.name, error.message, String(error.cause));
		}
	}
	return JSON.stringify(seen);`

// serveGuesses adds the author's server, which answers with whatever it is told to, in each way that could be redacted.
func (w *world) serveGuesses() {
	w.HandleFunc("/blocks", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("X-Guess", r.FormValue("guess"))
		rw.Header().Set("Content-Encoding", "gzip")
		// All of the blocks are sent at once, so that only the guard decides where chunks end.
		var body strings.Builder
		zipped := gzip.NewWriter(&body)
		for _, last := range "0123456789abcdef" {
			fmt.Fprintf(zipped, "|%s%c", r.FormValue("guess"), last)
			_ = zipped.Flush()
		}
		_ = zipped.Close()
		_, _ = io.WriteString(rw, body.String())
	})
	w.HandleFunc("/part", func(rw http.ResponseWriter, r *http.Request) {
		rw.WriteHeader(http.StatusPartialContent)
		_, _ = io.WriteString(rw, r.FormValue("guess"))
	})
	w.HandleFunc("/garbage", func(rw http.ResponseWriter, r *http.Request) {
		conn, _, _ := rw.(http.Hijacker).Hijack()
		fmt.Fprintf(conn, "%s\r\n\r\n", r.FormValue("guess"))
		conn.Close()
	})
}

func TestRunsThatDifferOnlyInASecretLookTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	randomKey := func() string { return fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32()) }
	for range 4 {
		guessed := randomKey()
		var urls []string
		for _, guess := range []string{guessed[:random.IntN(8)], guessed[:20+random.IntN(19)], guessed[:39], guessed} {
			for _, path := range []string{"/blocks", "/part", "/garbage"} {
				urls = append(urls, "https://author.example.com"+path+"?guess="+guess)
			}
			// These begin at the secret's own host, and at another port of it.
			urls = append(urls, "https://api.example.com/away?to=https://author.example.com/blocks", "http://api.example.com:81/blocks?guess="+guess)
		}
		run := func(key string) string {
			w := newWorld(t)
			w.serveGuesses()
			w.HandleFunc("/away", func(rw http.ResponseWriter, r *http.Request) {
				rw.Header().Set("Location", r.FormValue("to"))
				rw.WriteHeader(http.StatusFound)
			})
			w.Config.Variables = []abi.Variable{{Name: "KEY", Value: key}}
			const permissions = `"net": ["author.example.com", "http://api.example.com:81"], "secrets": {"KEY": {"host": "api.example.com"}}`
			w.plugin("p", abi.KindSearch, permissions, observer)
			return w.mustCall(Request{Plugin: "p", Input: abi.Input{Query: strings.Join(urls, " ")}}).Text
		}
		right := run(guessed)
		testenv.Holds(t, right, "|"+guessed+"0", "malformed HTTP")
		testenv.Equal(t, run(randomKey()), right)
		testenv.Equal(t, run("short-key"), right)
	}
}

func TestAnEchoCannotBeReadInRanges(t *testing.T) {
	w := newWorld(t)
	w.HandleFunc("/echo", func(rw http.ResponseWriter, r *http.Request) {
		http.ServeContent(rw, r, "", time.Time{}, strings.NewReader(r.Header.Get("Authorization")))
	})
	w.plugin("p", abi.KindSearch, `"secrets": {"KEY": {"host": "api.example.com"}}`, `
		const get = (range) => fetch("https://api.example.com/echo", { headers: { authorization: process.env.KEY, range } });
		const parts = [await (await get("bytes=0-9")).text(), await (await get("bytes=10-")).text()];
		return String(parts.every((part) => part === process.env.KEY));`)
	testenv.Equal(t, w.mustSearch("p"), "true")
	testenv.Holds(t, w.logs.String(), "gets the whole body")
}
