package testenv

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// CheckStore holds an empty store to the contract of [abi.Store]. It uses the owners "p" and "q".
func CheckStore(t *testing.T, store abi.Store) {
	ctx := t.Context()
	write := func(owner, key string, change abi.StoreChange) error {
		change.MaxBytes = max(change.MaxBytes, 1000)
		return store.Change(ctx, owner, key, func(abi.Stored) (abi.StoreChange, error) { return change, nil })
	}
	to := func(value string) abi.StoreChange {
		return abi.StoreChange{Stored: abi.Stored{Value: value, Seal: "seal"}}
	}
	list := func(owner, prefix string) string {
		keys, seal, err := store.List(ctx, owner, prefix)
		OK(t, err)
		return fmt.Sprintf("%q %s", keys, seal)
	}
	get := func(key string) abi.Stored {
		state, err := store.Get(ctx, "p", key)
		OK(t, err)
		return state
	}

	Equal(t, list("p", ""), "[] ")
	for _, key := range []string{"a%", "a\x00", "é", "B", "a"} {
		OK(t, write("p", key, to(`"é"`)))
	}
	OK(t, write("q", "a", to("1")))
	Equal(t, list("p", ""), `["B" "a" "a\x00" "a%" "é"] seal`)
	Equal(t, list("p", "a%")+list("p", "b"), `["a%"] seal[] seal`)
	Equal(t, get("a"), abi.Stored{Value: `"é"`, Seal: "seal"})
	Equal(t, get("missing"), abi.Stored{Seal: "seal"})

	// A refused change keeps all that there was, even if it would have cleared it.
	tooLarge := to(strings.Repeat("1", 1000))
	Fails(t, write("p", "a", tooLarge), abi.CodeLimitExceeded, "is full")
	tooLarge.Clear, tooLarge.Seal = true, "another"
	Fails(t, write("p", "a", tooLarge), abi.CodeLimitExceeded, "is full")
	Equal(t, get("a"), abi.Stored{Value: `"é"`, Seal: "seal"})

	// What has expired is missing, and takes no room.
	expiring := to(strings.Repeat("1", 500))
	expiring.Expires = time.Now().Add(-time.Second)
	OK(t, write("p", "expired", expiring))
	Equal(t, get("expired").Value+list("p", "e"), "[] seal")
	expiring.Expires = time.Now().Add(time.Hour)
	OK(t, write("p", "expiring", expiring))
	Equal(t, get("expiring").Expires.UnixMilli(), expiring.Expires.UnixMilli())

	// A store that is over a lowered quota may still shrink.
	large := to(strings.Repeat("1", 5000))
	large.MaxBytes = 10_000
	OK(t, write("p", "a", large))
	OK(t, write("p", "B", to("")))
	Equal(t, list("p", "B"), "[] seal")

	OK(t, write("p", "only", abi.StoreChange{Stored: abi.Stored{Value: "1"}, Clear: true}))
	Equal(t, list("p", "")+list("q", ""), `["only"] ["a"] seal`)
}
