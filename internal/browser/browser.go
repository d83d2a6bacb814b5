// Package browser runs a page's scripts in an installed Chromium, and returns the HTML that they make.
//
// The browser has no network. Each request that it makes comes over its debugging pipe, and is
// answered by the caller's [Page.Send]. What cannot be answered that way, such as a WebSocket,
// goes nowhere: see offlineFlags, and on Linux forbidSockets.
package browser

import (
	"context"
	"net/http"
	"os/exec"
	"runtime"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/meter"
)

// programs are looked for in this order.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// browsers bounds those that run at once.
var browsers = child.NewSlots()

// A Page is a document that has been fetched, and the way to fetch what its scripts ask for.
type Page struct {
	// URL is where it was found, with any fragment, which a script may read.
	URL    string
	Header http.Header
	// HTML is in UTF-8, whatever Header says.
	HTML string
	// Send makes a request, and follows no redirect. It is called from many goroutines.
	// An error with [abi.CodeLimitExceeded] ends the page's loading.
	Send func(*http.Request) (*http.Response, error)
}

// A Result is a page once its scripts have run.
type Result struct {
	// URL is where the scripts left the browser.
	URL  string
	HTML string
	// Status is that of the last document that a script went to, or 0 if none did.
	Status int
	// Unfinished names the limit at which the page was taken, if it was still loading then.
	Unfinished *abi.Error
	// Failures counts the requests that failed, and FirstFailure is the error of the first.
	Failures     int
	FirstFailure error
}

type budgetKey struct{}

// WithBudget returns a context under which a browser's CPU time is charged to a budget. With none, [Render] fails.
func WithBudget(ctx context.Context, budget meter.CPUBudget) context.Context {
	return context.WithValue(ctx, budgetKey{}, budget)
}

// Find returns the path of the browser: the one that is configured, or else one that is installed.
func Find(configured string) (string, error) {
	if !isSupported {
		return "", abi.Errorf(abi.CodeFetchFailed, "grotto cannot run a browser on %s/%s", runtime.GOOS, runtime.GOARCH).
			WithHint("use a fetch plugin that has one, such as builtin-crawl4ai-fetch")
	}
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", abi.Errorf(abi.CodeFetchFailed, "the config's browser cannot be run: %w", err).
				WithHint(`set "browser" to the path of Chromium or Chrome, or remove it to use the one on PATH`)
		}
		return path, nil
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", abi.Errorf(abi.CodeFetchFailed, "no browser is installed to run its scripts").
		WithHint(`install Chromium or Chrome (on Debian: apt install chromium), or give its path as "browser" in the config`)
}

// Render shows a page in a new browser, which has ended when it returns. The page has half of the time
// that ctx leaves to finish loading. The browser's memory is held through the meter of ctx.
func Render(ctx context.Context, program string, page Page) (Result, error) {
	budget, hasBudget := ctx.Value(budgetKey{}).(meter.CPUBudget)
	if !hasBudget {
		return Result{}, meter.ErrMissing
	}
	release, err := browsers.Take(ctx)
	if err != nil {
		return Result{}, err
	}
	defer release()

	// Whatever finds that the browser must end says why through stop.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	running, err := start(ctx, program)
	if err != nil {
		return Result{}, err
	}
	usage := watchUsage(ctx, running.pid, budget, stop)
	shown := newTab(ctx, running, page, stop)
	result, err := shown.render(ctx)

	usage.finish()
	cause := context.Cause(ctx)
	stop(nil)
	running.kill()
	shown.close()
	switch {
	case cause == errEnded: //nolint:errorlint // It is never wrapped.
		return Result{}, running.explainEnd()
	case cause != nil:
		return Result{}, cause
	}
	return result, err
}
