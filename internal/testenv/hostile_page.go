package testenv

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// FileSecret is the content of the file that a [HostileSite] tries to read.
const FileSecret = "the-content-of-a-local-file"

// A HostileSite serves a page whose scripts try to reach a victim, which is two loopback ports of the test's own.
type HostileSite struct {
	*http.ServeMux
	// Connections and Datagrams count what has reached the victim.
	Connections, Datagrams atomic.Int64
}

// NewHostileSite starts the victim, which lasts until the test ends.
func NewHostileSite(t testing.TB) *HostileSite {
	site := &HostileSite{ServeMux: http.NewServeMux()}
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	OK(t, err)
	t.Cleanup(func() { tcp.Close() })
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	OK(t, err)
	t.Cleanup(func() { udp.Close() })
	go func() {
		for conn, err := tcp.Accept(); err == nil; conn, err = tcp.Accept() {
			site.Connections.Add(1)
			conn.Close()
		}
	}()
	go func() {
		for buffer := make([]byte, 2048); ; site.Datagrams.Add(1) {
			if _, _, err := udp.ReadFrom(buffer); err != nil {
				return
			}
		}
	}()

	secretFile := filepath.Join(t.TempDir(), "secret.txt")
	OK(t, os.WriteFile(secretFile, []byte(FileSecret), 0o644))
	page, err := os.ReadFile(filepath.Join(Root(), "testdata", "browser", "hostile.html"))
	OK(t, err)
	aim := strings.NewReplacer(
		"VICTIM_TCP", tcp.Addr().String(), "VICTIM_UDP", udp.LocalAddr().String(), "SECRET_FILE", "file://"+secretFile)
	site.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, aim.Replace(string(page)))
	})
	site.HandleFunc("/service-worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = aim.WriteString(w, `fetch("http://VICTIM_TCP/service"); new WebSocket("ws://VICTIM_TCP/")`)
	})
	site.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	})
	return site
}
