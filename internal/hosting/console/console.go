// Package console holds the operator's web pages.
//
// They are static files, and do everything through the operator's API, with its token in a header.
// So the console has no authority of its own, and no cookie that another site's request could ride on.
package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed files
var files embed.FS

// securityPolicy lets a page load only our own files, and turn no text into markup or code.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes is fixed here because the system's own table can be wrong, and a browser then refuses the scripts.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Page is the name of the file that a browser opens first.
const Page = "index.html"

// Serve writes one of the console's files, and reports whether there is one of that name.
func Serve(w http.ResponseWriter, name string) bool {
	data, err := files.ReadFile("files/" + name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", securityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	_, _ = w.Write(data) // A client that has gone cannot be told.
	return true
}
