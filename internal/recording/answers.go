package recording

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/tape"
)

// maxShownBytes bounds a request's body in a report.
const maxShownBytes = 500

// answers gives each of a test's responses once, to a request that is the same as the recorded one.
// Requests may come in any order, and those that are alike are answered in turn.
type answers struct {
	test *Test
	// wanted holds the essence of each entry's request.
	wanted []string

	mu         sync.Mutex
	isUsed     []bool
	unrecorded []string
}

func newAnswers(test *Test) *answers {
	a := &answers{test: test, isUsed: make([]bool, len(test.entries))}
	for _, e := range test.entries {
		a.wanted = append(a.wanted, essenceOf(e.Request, test.Call.Ignore))
	}
	return a
}

func (a *answers) answer(sent tape.Request) (*http.Response, error) {
	made := requestOf(sent)
	essence := essenceOf(made, a.test.Call.Ignore)
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, e := range a.test.entries {
		if !a.isUsed[i] && a.wanted[i] == essence {
			a.isUsed[i] = true
			return e.replay()
		}
	}
	a.unrecorded = append(a.unrecorded, describe(made))
	return nil, abi.Errorf(abi.CodeFetchFailed, "the test has no answer for this request")
}

func (e entry) replay() (*http.Response, error) {
	var failure error
	if e.Error != "" {
		failure = abi.Errorf(abi.CodeFetchFailed, "%s", e.Error)
	}
	if e.Response.Status == 0 {
		return nil, cmp.Or[error](failure, abi.Errorf(abi.CodeFetchFailed, "the recorded response has no status"))
	}
	header := http.Header{}
	for _, h := range e.Response.Headers {
		header.Add(h.Name, h.Value)
	}
	body, _ := e.Response.Content.bytes() // The test has been checked.
	return &http.Response{
		Status:        fmt.Sprint(e.Response.Status, " ", e.Response.StatusText),
		StatusCode:    e.Response.Status,
		Header:        header,
		Body:          bodyOf(body, failure),
		ContentLength: int64(len(body)),
	}, nil
}

func (a *answers) used() (entries []entry) {
	for i, e := range a.test.entries {
		if a.isUsed[i] {
			entries = append(entries, e)
		}
	}
	return entries
}

func (a *answers) unmade() (descriptions []string) {
	for i, e := range a.test.entries {
		if !a.isUsed[i] {
			descriptions = append(descriptions, describe(e.Request))
		}
	}
	return descriptions
}

// keyHeaders names the headers of a request that carry a secret, or any other authentication.
func keyHeaders(r request) (names []string) {
	for _, header := range r.Headers {
		if name := strings.ToLower(header.Name); name == "authorization" || strings.Contains(header.Value, placeholderPrefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func describe(r request) string {
	text := r.Method + " " + r.URL
	if names := keyHeaders(r); len(names) > 0 {
		text += " (with " + strings.Join(names, ", ") + ")"
	}
	if r.PostData != nil {
		text += fmt.Sprintf(" %.*s", maxShownBytes, r.PostData.Text)
	}
	return text
}

// essenceOf returns what must be the same in two requests: the method, the URL, the body, and which headers carry keys.
func essenceOf(r request, ignored []string) string {
	address, query, _ := strings.Cut(r.URL, "?")
	return fmt.Sprintf("%q", []any{r.Method, address, essenceOfForm(query, ignored), keyHeaders(r), essenceOfBody(r.PostData, ignored)})
}

func essenceOfForm(form string, ignored []string) string {
	fields, err := url.ParseQuery(form)
	if err != nil {
		return form
	}
	for _, name := range ignored {
		fields.Del(name)
	}
	return fields.Encode()
}

func essenceOfBody(body *content, ignored []string) string {
	if body == nil {
		return ""
	}
	data, _ := body.bytes() // The test has been checked.
	mediaType, parameters, _ := mime.ParseMediaType(body.MimeType)
	var fields values
	switch {
	case parameters["boundary"] != "":
		// A form's boundary is random.
		return strings.ReplaceAll(string(data), parameters["boundary"], "")
	case mediaType == "application/x-www-form-urlencoded":
		return essenceOfForm(string(data), ignored)
	case json.Unmarshal(data, &fields) != nil:
		return string(data)
	}
	for _, name := range ignored {
		delete(fields, name)
	}
	sorted, _ := json.Marshal(fields, json.Deterministic(true), jsontext.ReorderRawObjects(true)) // It was just read as JSON.
	return string(sorted)
}
