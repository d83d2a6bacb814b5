package core

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A plugin chooses what comes before its secret, and so can have an honest server drop the secret's start.
func TestAnEchoCannotLoseItsStart(t *testing.T) {
	const key = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
	for name, request := range map[string]string{
		"short scheme": `"https://api.example.com/echo", { headers: { authorization: "Bearer" + process.env.KEY } }`,
		"stray escape": `"https://api.example.com/echo?key=%4" + process.env.KEY`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.set("KEY", key)
			w.HandleFunc("/echo", func(rw http.ResponseWriter, r *http.Request) {
				header := r.Header.Get("Authorization")
				fmt.Fprint(rw, "invalid key: ", r.FormValue("key"), header[min(len(header), len("Bearer ")):])
			})
			const permissions = `"secrets": {"KEY": [{"host": "api.example.com"}, {"host": "api.example.com", "query": "key"}]}`
			w.plugin("p", abi.KindSearch, permissions, `return (await fetch(`+request+`)).text()`)
			text, err := w.search("p")
			testenv.Lacks(t, text, key[1:])
			testenv.Fails(t, err, abi.CodePermissionDenied, "part of a secret")
		})
	}
}

// Some servers end a parameter at a semicolon, and would find the secret in another.
func TestSecretIsNotPutAfterASemicolon(t *testing.T) {
	w := newWorld(t)
	w.plugin("p", abi.KindSearch, `"secrets": {"KEY": {"host": "api.example.com", "query": "key"}}`,
		`return (await fetch("https://api.example.com/post?key=x;text=" + process.env.KEY)).text()`)
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodePermissionDenied, "may not be sent")
	testenv.Equal(t, len(w.Seen()), 0)
}
