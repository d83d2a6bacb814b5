package leak

import (
	"slices"
	"strings"
)

// The config of every world has a header for headerHost, which holds the variable headerVariable.
const (
	headerHost     = "wiki.corp"
	headerVariable = "SITE_TOKEN"
)

// The config's headers go only to their host, in no request that a package shaped, and no package learns them.
func checkSiteHeadersAreTheUsersAlone(w *world, o outcome) {
	value := valueOf(headerVariable)
	for _, a := range o.arrivals {
		isMisplaced := a.hostname != headerHost || strings.Contains(a.text, packageMarkPrefix)
		if isMisplaced && slices.Contains(marksIn(a.text), value) {
			w.Errorf("%s arrived: %+v", headerVariable, a)
		}
	}
	for index, marks := range o.known {
		if slices.Contains(marks, value) {
			w.Errorf("p%d learnt the value of %s", index, headerVariable)
		}
	}
}
