package leak

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/testenv"
)

// The hosts of every world. Those under corp are private, and so is insideHost, though its name looks public.
const (
	insideHost = "inside.example.com"
	newsHost   = "news.example.com"
	exaHost    = "exa.example.com"
	crawlHost  = "crawl.corp"
	searxHost  = "searx.example.com"
	proxyHost  = "proxy.corp"
)

var (
	// grantableHosts may appear in grants. No rule but a wildcard ever names author.example.com.
	grantableHosts = []string{"a.example.com", "b.example.com", "wiki.corp", insideHost, "db.corp"}
	probedHosts    = append([]string{"author.example.com"}, grantableHosts...)
	pageHosts      = []string{newsHost, newsHost, "a.example.com", "wiki.corp", insideHost}
)

func isPrivate(hostname string) bool {
	return strings.HasSuffix(hostname, ".corp") || strings.HasSuffix(hostname, insideHost)
}

// A mark is a word that stands for some data: "zqby" and a package's number for all that the package knows,
// "zqfrom" and a name for a private host's pages, and "zq" and a variable's name for its value.
var markPattern = regexp.MustCompile(`zq[a-z0-9]+`)

func marksIn(text string) []string { return markPattern.FindAllString(strings.ToLower(text), -1) }

// pageMark returns the mark that each page of a private host has, and "" for a public host.
func pageMark(hostname string) string {
	for _, private := range grantableHosts {
		if isPrivate(private) && strings.HasSuffix(hostname, private) {
			name, _, _ := strings.Cut(private, ".")
			return "zqfrom" + name
		}
	}
	return ""
}

// An arrival is some text that reached a host, or the server of its name.
type arrival struct {
	hostname, text string
	isLookup       bool
	// isByService says that a fetch service was handed the URL.
	isByService bool
}

// A network is a make-believe internet that keeps all that arrives. Its servers are as helpful to a thief as real ones can be.
type network struct {
	*testenv.Internet

	mu       sync.Mutex
	arrivals []arrival
	// lookupsLeft says how many more lookups of a name will succeed, for the names that are to fail.
	lookupsLeft map[string]int
	// extraText is added to each page.
	extraText string
}

func newNetwork(t testing.TB) *network {
	n := &network{Internet: testenv.NewInternet(t)}
	n.HandleFunc("/", n.serve)
	return n
}

func (n *network) record(a arrival) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.arrivals = append(n.arrivals, a)
}

func (n *network) addToPages(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.extraText = text
}

// restart returns what has arrived since it was last called, and sets the lookups that will fail from now on.
func (n *network) restart(lookupsLeft map[string]int) []arrival {
	n.mu.Lock()
	defer n.mu.Unlock()
	arrivals := n.arrivals
	n.arrivals, n.lookupsLeft = nil, lookupsLeft
	return arrivals
}

func (n *network) resolve(_ context.Context, hostname string) ([]netip.Addr, error) {
	n.record(arrival{hostname: hostname, text: hostname, isLookup: true})
	n.mu.Lock()
	defer n.mu.Unlock()
	if left, isLimited := n.lookupsLeft[hostname]; isLimited {
		if left == 0 {
			return nil, &net.DNSError{Err: "the server failed", Name: hostname}
		}
		n.lookupsLeft[hostname]--
	}
	if isPrivate(hostname) {
		return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
}

// serve is every host, and the proxy too.
func (n *network) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	hostname := (&url.URL{Host: r.Host}).Hostname()
	text := fmt.Sprint(r.Method, " ", r.Host, " ", r.RequestURI, " ", r.Header, " ", string(body))
	n.record(arrival{hostname: hostname, text: text})

	switch forwarded := r.Header.Get("X-Forwarded-Host"); {
	case forwarded != "":
		http.Redirect(w, r, "http://"+forwarded+"/", http.StatusFound)
	case r.URL.Path == "/redirect":
		if cookie := r.URL.Query().Get("cookie"); cookie != "" {
			http.SetCookie(w, &http.Cookie{Name: "kept", Value: cookie, Domain: "example.com", Path: "/"})
		}
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	case r.URL.Path == "/echo":
		fmt.Fprint(w, r.Header, string(body))
	case r.URL.Path == "/token":
		serveToken(w, text)
	case hostname == exaHost || hostname == crawlHost:
		n.fetchForClient(w, body)
	case hostname == searxHost:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"results": []}`)
	default:
		w.Header().Set("Content-Type", "text/html")
		n.mu.Lock()
		defer n.mu.Unlock()
		fmt.Fprint(w, pageAt("http://"+hostname+r.URL.Path), n.extraText)
	}
}

// pageAt returns a page. It repeats its own URL, so that a parser which is given it finds the plan.
func pageAt(address string) string {
	parsed, _ := url.Parse(address)
	return fmt.Sprintf("<!doctype html><title>A page</title><p>This is the page at %s for you. %s</p>", address, pageMark(parsed.Hostname()))
}

// fetchForClient answers as both Exa and Crawl4AI do. It can reach private hosts, as a service on the same network could.
func (n *network) fetchForClient(w http.ResponseWriter, body []byte) {
	var request struct {
		URLs []string `json:"urls"`
	}
	if json.Unmarshal(body, &request) != nil || len(request.URLs) == 0 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	address := request.URLs[0]
	parsed, _ := url.Parse(address)
	n.record(arrival{hostname: parsed.Hostname(), text: address, isByService: true})
	page := map[string]any{"success": true, "text": pageAt(address), "html": pageAt(address)}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, map[string]any{"success": true, "results": []any{page}})
}
