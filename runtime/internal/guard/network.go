package guard

import (
	"context"
	"net/http"

	"github.com/grotto-run/grotto/internal/policy"
)

// A network carries out what the model has allowed.
type network interface {
	// classify looks a host up. It returns Private if any of its addresses is, or else
	// Public if any is, and otherwise Nowhere. It fails if the host has no address.
	classify(ctx context.Context, hostname string) (policy.Reach, error)
	// roundTrip sends one request, to an address of the given class and no other.
	// If the host has none, the error is an [addressError].
	roundTrip(req *http.Request, class policy.Reach) (*http.Response, error)
}

// An addressError says that a host has no address of the class that was allowed.
type addressError struct {
	// found is the class of the addresses that it does have.
	found policy.Reach
}

func (addressError) Error() string { return "its address is not the one that was allowed" }
