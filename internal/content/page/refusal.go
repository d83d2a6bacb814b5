package page

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/content/markdown"
)

const (
	// A page with more Markdown than this is content, whatever it is about.
	maxChallengeBytes = 700
	maxShellBytes     = 250

	browserHint = "use a fetch plugin that has a browser, such as --plugin builtin-crawl4ai-fetch or builtin-firecrawl-fetch"
	shellHint   = "fetch its URL with --render auto, which runs its scripts in a browser"
)

// ErrShell is the cause of the failure to read a page that has no content until its scripts run.
var ErrShell = errors.New("the page is an empty shell that JavaScript would fill")

// signs are what tells a page that is not the content from one that is short.
type signs struct{ hasScript bool }

func signsOf(root *html.Node) signs { return signs{dom.First(root, atom.Script) != nil} }

func holdsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// IsChallenge reports whether HTML is that of a well-known check for robots.
func IsChallenge(source string) bool {
	return holdsAny(source, "cf-browser-verification", "_cf_chl_opt", "cf-challenge", "/challenge-platform/h/",
		"captcha-delivery.com", "px-captcha", "Incapsula incident", "anubis_challenge", "awswaf.com", "/sgcaptcha/",
		"<title>Just a moment...", "<title>Attention Required!")
}

// Challenged returns the error for a page that is a check for robots.
func Challenged() *abi.Error {
	return abi.Errorf(abi.CodeFetchFailed, "the site answered with a bot challenge, not the page").WithHint(browserHint)
}

func (s signs) refusal(page *abi.Page, source string) error {
	if len(page.Markdown) > maxChallengeBytes {
		return nil
	}
	text := strings.ToLower(markdown.Text(page.Markdown))
	saysChallenge := holdsAny(strings.ToLower(page.Title)+" "+text, "checking your browser", "verify you are human",
		"verify you are a human", "verifying you are human", "are you a robot", "you're not a robot",
		"you are not a robot", "unusual traffic from your", "enable javascript and cookies to continue",
		"pardon our interruption")
	if saysChallenge || IsChallenge(source) {
		return Challenged()
	}
	asksForScript := len(text) < maxShellBytes && strings.Contains(text, "javascript") &&
		holdsAny(text, "enable", "require", "turn on", "disabled")
	isBlank := slices.Contains([]string{"", "loading", "please wait"}, strings.Trim(text, ".… ")) &&
		!strings.Contains(page.Markdown, "![")
	if s.hasScript && (asksForScript || isBlank) {
		return abi.Errorf(abi.CodeFetchFailed, "%w", ErrShell).WithHint(shellHint)
	}
	return nil
}
