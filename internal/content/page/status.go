package page

import (
	"fmt"
	"time"
)

// A StatusError is the cause of a failed fetch whose site did answer, but not with a success.
type StatusError struct {
	Status int
	// RetryAfter is how long the site asked to be left alone, and is not positive if it did not say.
	RetryAfter time.Duration
}

func (e StatusError) Error() string { return fmt.Sprintf("status %d", e.Status) }
