package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	lookInterval = 100 * time.Millisecond
	// quietLooks is how many looks in a row must find nothing new, for a page to be done.
	quietLooks = 5
	// stallPart is the part of its patience for which a page may go on with only requests, or only changes: 4 means a quarter.
	stallPart = 4
	// defaultPatience is for a context that has no deadline.
	defaultPatience = 15 * time.Second
	maxHTMLChars    = 32 << 20
)

//go:embed inspect.js
var inspectScript string

// A tab is the one page of a browser.
type tab struct {
	browser  *connection
	answerer *answerer
	// received is closed once the browser's last message has been read.
	received       chan struct{}
	frame, session string
}

// A sight is what inspect.js finds.
type sight struct {
	URL      string `json:"url"`
	IsLoaded bool   `json:"isLoaded"`
	IsBlank  bool   `json:"isBlank"`
	TextHash int    `json:"textHash"`
	HTML     string `json:"html"`
	// HTMLChars is the length of the HTML, which is left out if that is too great.
	HTMLChars int `json:"htmlChars"`
}

// newTab listens to a browser, and calls stop if that fails. The caller must close it once the browser is killed.
func newTab(ctx context.Context, running *process, page Page, stop func(error)) *tab {
	browser := &connection{commands: running.commands, waiting: map[int]chan message{}}
	t := &tab{browser: browser, answerer: &answerer{ctx: ctx, browser: browser, page: page}, received: make(chan struct{})}
	// A browser that has stopped reading must not hold up the end of its call.
	context.AfterFunc(ctx, func() { _ = running.commands.SetWriteDeadline(time.Now()) })
	onEvent := func(event message) {
		var paused pausedRequest
		switch {
		case event.Method == "Inspector.targetCrashed":
			stop(abi.Errorf(abi.CodeFetchFailed, "the page crashed the browser's tab"))
		case event.Method == "Fetch.requestPaused" && json.Unmarshal(event.Params, &paused, anyText) == nil:
			t.answerer.accept(paused)
		}
	}
	go func() {
		defer close(t.received)
		stop(browser.receive(running.events, meter.Of(ctx), onEvent))
	}()
	return t
}

func (t *tab) close() {
	<-t.received
	t.answerer.working.Wait()
}

func (t *tab) render(ctx context.Context) (Result, error) {
	if err := t.open(ctx); err != nil {
		return Result{}, abi.Errorf(abi.CodeFetchFailed, "the browser did not open the page: %w", err)
	}
	patience := defaultPatience
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		patience = time.Until(deadline) / 2
	}
	unfinished := t.awaitQuiet(ctx, patience)

	seen, err := t.look(ctx, maxHTMLChars)
	switch {
	case err != nil:
		return Result{}, err
	case seen.HTMLChars > maxHTMLChars:
		return Result{}, abi.Errorf(abi.CodeLimitExceeded, "the page's scripts made more than the limit of %d MiB of HTML",
			maxHTMLChars>>20)
	case !strings.HasPrefix(seen.URL, "http://") && !strings.HasPrefix(seen.URL, "https://"):
		return Result{}, abi.Errorf(abi.CodeFetchFailed, "the page's scripts left it for %.40q, which is not on the web", seen.URL)
	}
	requests := t.answerer.state()
	return Result{
		URL:          seen.URL,
		HTML:         seen.HTML,
		Status:       requests.status,
		Unfinished:   unfinished,
		Failures:     requests.failures,
		FirstFailure: requests.firstFailure,
	}, nil
}

// open makes the tab, and sends it to the page.
func (t *tab) open(ctx context.Context) error {
	// Each reply adds what the commands after it need.
	var made struct {
		Context   string `json:"browserContextId"`
		Target    string `json:"targetId"`
		Session   string `json:"sessionId"`
		ErrorText string `json:"errorText"`
	}
	var err error
	call := func(method string, params object) {
		if err == nil {
			err = t.browser.call(ctx, made.Session, method, params, &made)
		}
	}
	// Asked of the whole browser, this covers every frame and worker.
	call("Fetch.enable", object{"patterns": []object{{"urlPattern": "*"}}})
	// Such a context keeps its cookies and storage in memory, where they are counted.
	call("Target.createBrowserContext", nil)
	call("Browser.setDownloadBehavior", object{"behavior": "deny", "browserContextId": made.Context})
	call("Target.createTarget", object{"url": "about:blank", "browserContextId": made.Context})
	call("Target.attachToTarget", object{"targetId": made.Target, "flatten": true})
	call("Inspector.enable", nil)
	call("Page.navigate", object{"url": t.answerer.page.URL})
	if made.ErrorText != "" {
		return errors.New(made.ErrorText)
	}
	t.frame, t.session = made.Target, made.Session
	return err
}

// awaitQuiet waits until the page has loaded, shows something, and has stopped changing its text and making
// requests. If it gives up first, it returns the limit that was reached.
func (t *tab) awaitQuiet(ctx context.Context, patience time.Duration) *abi.Error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stall := patience / stallPart
	var lastSeen sight
	// quiet counts the looks since anything happened, and changesSinceBusy the changes of text since the last request.
	var lastSent, quiet, changesSinceBusy int
	changedAt, busyAt := time.Now(), time.Now()
	for pause(ctx) {
		seen, err := t.look(ctx, 0)
		if err != nil {
			break
		}
		requests := t.answerer.state()
		isBusy := requests.pending > 0 || requests.sent != lastSent || !seen.IsLoaded
		quiet++
		if seen != lastSeen {
			quiet, changedAt = 0, time.Now()
			changesSinceBusy++
		}
		if isBusy {
			quiet, changesSinceBusy, busyAt = 0, 0, time.Now()
		}
		lastSeen, lastSent = seen, requests.sent

		switch {
		case requests.limit != nil:
			return requests.limit
		case quiet >= quietLooks && (!seen.IsBlank || time.Since(busyAt) > stall):
			// A blank page is given longer, since it may be waiting for a timer.
			return nil
		case seen.IsBlank:
		case isBusy && time.Since(changedAt) > stall:
			return gaveUp("its requests had brought no new text for %v, an eighth of the call's time", stall)
		case quiet == 0 && time.Since(busyAt) > stall && changesSinceBusy > quietLooks:
			return gaveUp("its text had kept changing for %v, an eighth of the call's time", stall)
		}
	}
	return gaveUp("it reached %v, half of the call's time", patience)
}

func gaveUp(format string, waited time.Duration) *abi.Error {
	return abi.Errorf(abi.CodeTimeout, format, waited.Round(100*time.Millisecond)).
		WithRemedies(abi.Remedy{Kind: abi.RemedyRaiseLimit, Names: []string{"timeoutMs"}})
}

// pause waits until the next look is due, and reports whether ctx still goes on.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(lookInterval):
		return true
	case <-ctx.Done():
		return false
	}
}

// look describes the page, with its HTML if that has at most maxChars. It fails only once ctx has ended.
func (t *tab) look(ctx context.Context, maxChars int) (sight, error) {
	for {
		// The page's scripts share its document with this world, but none of the functions that read it.
		var world struct {
			ID int `json:"executionContextId"`
		}
		var reply struct {
			Result struct {
				Value sight `json:"value"`
			} `json:"result"`
		}
		err := t.browser.call(ctx, t.session, "Page.createIsolatedWorld", object{"frameId": t.frame, "worldName": "grotto"}, &world)
		if err == nil {
			expression := fmt.Sprintf("%s\ninspect(%d)", inspectScript, maxChars)
			params := object{"expression": expression, "contextId": world.ID, "returnByValue": true}
			err = t.browser.call(ctx, t.session, "Runtime.evaluate", params, &reply)
		}
		if err == nil && reply.Result.Value.URL != "" {
			return reply.Result.Value, nil
		}
		// A page that is between two documents has no world to look from.
		if !pause(ctx) {
			return sight{}, context.Cause(ctx)
		}
	}
}
