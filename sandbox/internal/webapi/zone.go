package webapi

import (
	"strings"
	"time"
	_ "time/tzdata" // Windows and bare containers have no zone files.

	"github.com/grotto-run/grotto/internal/hostfn"
)

// maxZoneNameBytes is twice the longest name in the IANA database.
const maxZoneNameBytes = 64

// zoneOffset(name, milliseconds) returns [seconds east of UTC, abbreviation] for
// an IANA time zone at an instant.
func zoneOffset(_ hostfn.Call, args hostfn.Args) (any, error) {
	name := args.String(0)
	invalid := hostfn.Throw("RangeError", "Invalid time zone specified: %.64s", name)
	// "Local" and "localtime" would tell the guest where the host is.
	if len(name) > maxZoneNameBytes || len(args) < 2 || name == "" || strings.Contains(strings.ToLower(name), "local") {
		return nil, invalid
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, invalid
	}
	milliseconds, _ := args[1].(float64)
	abbreviation, offset := time.UnixMilli(int64(milliseconds)).In(zone).Zone()
	return []any{offset, abbreviation}, nil
}
