package service

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const pageBytes = 32 << 20

// The services that both search and fetch.
var (
	Exa = Service{
		Name: "Exa", Base: "https://api.exa.ai", BaseVariable: "EXA_BASE_URL",
		KeyVariable: "EXA_API_KEY", KeyHeader: "x-api-key", Billed: true, MaxBytes: pageBytes,
	}
	Firecrawl = Service{
		Name: "Firecrawl", Base: "https://api.firecrawl.dev", BaseVariable: "FIRECRAWL_BASE_URL",
		KeyVariable: "FIRECRAWL_API_KEY", Billed: true, MaxBytes: pageBytes,
	}
	AlterLab = Service{
		Name: "AlterLab", Base: "https://api.alterlab.io", BaseVariable: "ALTERLAB_BASE_URL",
		KeyVariable: "ALTERLAB_API_KEY", KeyHeader: "x-api-key", Billed: true, MaxBytes: pageBytes,
	}
	BrightData = Service{
		Name: "Bright Data", Base: "https://api.brightdata.com", BaseVariable: "BRIGHTDATA_BASE_URL",
		KeyVariable: "BRIGHTDATA_API_KEY", Billed: true, MaxBytes: pageBytes,
	}
)

// Unlock has Bright Data fetch a URL, with the zone that a variable names.
func Unlock(ctx context.Context, host abi.Host, zoneVariable string, body map[string]any) (Reply, error) {
	if _, err := Require(host, BrightData.KeyVariable); err != nil {
		return Reply{}, err
	}
	zone, err := Require(host, zoneVariable)
	if err != nil {
		return Reply{}, err
	}
	body["zone"], body["format"] = zone, "raw"
	reply, err := BrightData.Do(ctx, host, Request{Path: "/request", Body: body})
	if err != nil {
		return reply, err
	}
	// Its failures arrive with status 200, and are told by their headers.
	var problems []string
	for _, name := range []string{"x-brd-error-code", "x-brd-err-code", "x-brd-error", "x-brd-err-msg"} {
		if value := reply.Header.Get(name); value != "" && !slices.Contains(problems, value) {
			problems = append(problems, value)
		}
	}
	status, _ := strconv.Atoi(reply.Header.Get("x-brd-status-code")) // The header may be absent.
	if status >= http.StatusBadRequest {
		problems = slices.Insert(problems, 0, fmt.Sprint("status ", status))
	}
	if len(problems) > 0 {
		return reply, BrightData.Failf("error", "%s", strings.Join(problems, ": "))
	}
	return reply, nil
}

// Timeout reads one of Sibyl's variables of milliseconds, and returns 0 if it is unset.
func Timeout(host abi.Host, name string) (time.Duration, error) {
	text := strings.TrimSpace(host.Variable(name))
	if text == "" {
		return 0, nil
	}
	count, err := strconv.ParseInt(text, 10, 32)
	if err != nil || count < 1 {
		return 0, abi.Errorf(abi.CodeInvalidInput,
			"%s must be a whole number of milliseconds, from 1 to 2147483647, not %.40q", name, text)
	}
	return time.Duration(count) * time.Millisecond, nil
}

// Run is the function of a built-in.
type Run = func(context.Context, abi.Host, abi.Input) (abi.Output, error)

// Timed bounds run by one of Sibyl's variables of milliseconds, if that is set.
func Timed(name string, run Run) Run {
	return func(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
		timeout, err := Timeout(host, name)
		if err != nil {
			return abi.Output{}, err
		}
		if timeout == 0 {
			return run(ctx, host, in)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		out, err := run(ctx, host, in)
		if err != nil && ctx.Err() != nil {
			err = abi.Errorf(abi.CodeTimeout, "it took more than %v", timeout).WithHint("raise %s", name)
		}
		return out, err
	}
}
