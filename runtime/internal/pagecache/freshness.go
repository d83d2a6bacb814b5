package pagecache

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// directive returns the value of the first Cache-Control directive of a name.
func directive(header http.Header, name string) (value string, isPresent bool) {
	for part := range strings.SplitSeq(strings.Join(header.Values("Cache-Control"), ","), ",") {
		key, value, _ := strings.Cut(part, "=")
		if strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `), true
		}
	}
	return "", false
}

// IsNoStore reports whether a response forbids caches to keep it.
func IsNoStore(header http.Header) bool {
	_, isNoStore := directive(header, "no-store")
	return isNoStore
}

// IsReusable reports whether HTTP ever lets a response answer another request with the same headers.
func IsReusable(header http.Header) bool {
	return !IsNoStore(header) && !strings.Contains(strings.Join(header.Values("Vary"), ","), "*")
}

// IsFresh reports whether a private cache may use a response without asking its site, as RFC 9111 has it.
// requestedAt is when it was asked for. A response that gives no lifetime has none: nothing is guessed.
func IsFresh(header http.Header, requestedAt, now time.Time) bool {
	_, isNoCache := directive(header, "no-cache")
	isNoCache = isNoCache || strings.Contains(strings.ToLower(header.Get("Pragma")), "no-cache")
	if isNoCache || !IsReusable(header) || now.Before(requestedAt) {
		return false
	}
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		date = requestedAt
	}
	var lifetime time.Duration
	if maxAge, isPresent := directive(header, "max-age"); isPresent {
		lifetime = seconds(maxAge)
	} else if expires, err := http.ParseTime(header.Get("Expires")); err == nil {
		lifetime = expires.Sub(date)
	}
	firstAge, _, _ := strings.Cut(header.Get("Age"), ",")
	// Date is in whole seconds, so it may seem a second older than it is.
	ageOnArrival := max(seconds(firstAge), requestedAt.Sub(date).Truncate(time.Second))
	return now.Sub(requestedAt) < lifetime-min(ageOnArrival, lifetime)
}

// seconds reads a count of seconds. One that is malformed is 0, and one that is too large is 68 years.
func seconds(text string) time.Duration {
	count, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	return time.Duration(count) * time.Second
}
