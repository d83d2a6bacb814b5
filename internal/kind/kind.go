// Package kind is the one table of the kinds of plugin: what each is called with, what
// it is shown, how long it may take, and whether it may use the network.
package kind

import (
	"slices"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A Spec describes one kind of plugin.
type Spec struct {
	Kind abi.Kind
	// Arguments are what its function is called with, in order.
	Arguments []Argument
	// Shown says what it is given, as consent puts it.
	Shown string
	// IsJob says that one plugin of the kind is configured, and does that job for the user.
	// Every plugin of any other kind is used, beside the rest.
	IsJob bool
	// StandIn is another kind whose plugins can do this one's job when they are named.
	StandIn abi.Kind
	// FetchesPage says that it may fetch the URL that the user gave, with no grant.
	FetchesPage bool
	// IsIsolated says that it may use neither the network nor other plugins, whatever its grant.
	IsIsolated bool
	// IsForUserOnly says that no package may call it.
	IsForUserOnly bool
	// Timeout is the default limit on the time of one call.
	Timeout time.Duration
}

const (
	usualTimeout = 30 * time.Second
	// modelTimeout leaves time for a language model to answer.
	modelTimeout = 2 * time.Minute
)

// EngineWait is how long a search waits for each engine, unless the user says otherwise.
const EngineWait = 5 * time.Second

var specs = []Spec{{
	Kind:      abi.KindSearch,
	Arguments: []Argument{Query},
	Shown:     "your search queries",
	IsJob:     true,
	StandIn:   abi.KindEngine,
	Timeout:   usualTimeout,
}, {
	Kind:        abi.KindFetch,
	Arguments:   []Argument{URL},
	Shown:       "the URLs that you fetch, and get those very URLs",
	IsJob:       true,
	FetchesPage: true,
	Timeout:     usualTimeout,
}, {
	Kind:      abi.KindParse,
	Arguments: []Argument{HTML, URL},
	Shown:     "the pages that you read",
	IsJob:     true,
	StandIn:   abi.KindExtractor,
	Timeout:   usualTimeout,
}, {
	Kind:        abi.KindAsk,
	Arguments:   []Argument{ContentOrURL, Question},
	Shown:       "your questions and their pages, and get those very pages",
	IsJob:       true,
	FetchesPage: true,
	Timeout:     modelTimeout,
}, {
	Kind:      abi.KindEngine,
	Arguments: []Argument{Query, SearchOptions},
	Shown:     "every search query",
	Timeout:   usualTimeout,
}, {
	Kind:          abi.KindExtractor,
	Arguments:     []Argument{HTML, URL},
	Shown:         "every page that is read, and change what you see of it",
	IsIsolated:    true,
	IsForUserOnly: true,
	Timeout:       usualTimeout,
}, {
	Kind:          abi.KindTool,
	Arguments:     []Argument{JSON},
	Shown:         "whatever you or your agents call it with",
	IsForUserOnly: true,
	Timeout:       usualTimeout,
}, {
	Kind:          abi.KindExport,
	Arguments:     []Argument{JSON},
	Shown:         "whatever the program calls it with",
	IsForUserOnly: true,
	Timeout:       usualTimeout,
}}

// Of returns the description of a kind. An unknown kind takes no arguments.
func Of(kind abi.Kind) Spec {
	for _, spec := range specs {
		if spec.Kind == kind {
			return spec
		}
	}
	return Spec{Kind: kind, Timeout: usualTimeout}
}

// All lists the kinds.
func All() (kinds []abi.Kind) {
	for _, spec := range specs {
		kinds = append(kinds, spec.Kind)
	}
	return kinds
}

// Jobs lists the names of the kinds for which one plugin is configured.
func Jobs() (names []string) {
	for _, spec := range specs {
		if spec.IsJob {
			names = append(names, string(spec.Kind))
		}
	}
	return names
}

// ForJob lists the kinds of plugin that can do a job, best first. Any kind will do for the empty job.
func ForJob(job abi.Kind) []abi.Kind {
	if job == "" {
		return All()
	}
	if standIn := Of(job).StandIn; standIn != "" {
		return []abi.Kind{job, standIn}
	}
	return []abi.Kind{job}
}

// Takes reports whether any of the given arguments is one of the kind's.
func (s Spec) Takes(arguments ...Argument) bool {
	return slices.ContainsFunc(s.Arguments, func(own Argument) bool { return slices.Contains(arguments, own) })
}

// ReadsPages reports whether a plugin of the kind is shown a page, or its URL.
func (s Spec) ReadsPages() bool { return s.Takes(URL, HTML, ContentOrURL) }
