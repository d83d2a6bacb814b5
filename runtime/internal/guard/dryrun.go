package guard

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/policy"
)

// A DryRun meets the same decisions as a real call, but has no network, no audit log, and storage that starts empty and is not kept.
type DryRun struct {
	// StandsIn chooses the variables for which a package is shown a stand-in, to see what it does with them.
	StandsIn func(packageName string, variable UngrantedVariable) bool
	// Answer returns the JSON that answers a request which is allowed, so that the plugin goes on to its next.
	Answer func() string
}

// An UngrantedVariable is one that a package has read in a dry run, and cannot see.
type UngrantedVariable struct {
	Name  string
	IsSet bool
	// IsAddress says that it holds a base URL or a host. Its stand-in is then that origin or host, and not a placeholder.
	IsAddress bool
}

// standIn returns what a dry run shows in place of a variable that the plugin cannot see.
func (s *Scope) standIn(name, value string, isSet bool) (string, bool) {
	dry := s.session.start.DryRun
	if dry == nil || isAmbient(name) {
		return "", false
	}
	var address string
	if s.chain.Variable(name) == policy.Ungranted {
		address = addressIn(name, strings.TrimSpace(value))
	}
	switch {
	case !dry.StandsIn(s.plugin().Package, UngrantedVariable{name, isSet, address != ""}):
		return "", false
	case address != "":
		return address, true
	}
	return placeholder(name), true
}

// addressIn returns the origin of a variable that holds a URL, or the host of one that is named
// as a host, and otherwise "". A URL's path is left out, since it may be a key, as a webhook's is.
func addressIn(name, value string) string {
	if target, err := policy.ParseTarget("", value, ""); err == nil {
		return target.Origin() + value[len(strings.TrimSuffix(value, "/")):]
	}
	isNamedAsHost := slices.Contains([]string{"HOST", "HOSTNAME", "DOMAIN"}, name[strings.LastIndex(name, "_")+1:])
	if target, err := policy.ParseTarget("", "https://"+value, ""); err == nil && isNamedAsHost {
		return target.Authority()
	}
	return ""
}

// offline is the network of a dry run. It sends nothing, and asks no name server.
type offline struct{ answer func() string }

func (offline) classify(_ context.Context, hostname string) (policy.Reach, error) {
	return policy.GuessReach(hostname), nil
}

func (o offline) roundTrip(req *http.Request, class policy.Reach) (*http.Response, error) {
	if found := policy.GuessReach(req.URL.Hostname()); found != class {
		return nil, addressError{found}
	}
	answer := o.answer()
	return &http.Response{
		Status:        "200 OK",
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(strings.NewReader(answer)),
		ContentLength: int64(len(answer)),
	}, nil
}
