package server

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/runtime"
)

// maxCallWarnings bounds the warnings that a reply has from all its calls.
const maxCallWarnings = 20

// jobs returns a runner that works at the account's expense, and keeps the warnings for the reply.
func (r *request) jobs() *job.Runner {
	var warned atomic.Int64
	call := func(ctx context.Context, call runtime.Request) (runtime.Result, error) {
		call.Log = func(message runtime.Message) {
			if message.Plugin != "" {
				return
			}
			if count := warned.Add(1); count <= maxCallWarnings {
				r.warn(message.Text)
			} else if count == maxCallWarnings+1 {
				r.warn("there were more warnings, which are left out")
			}
		}
		return r.call(ctx, call)
	}
	bounds := job.Bounds{Pages: maxCrawlPages, Time: maxCrawlTime, CheckQuota: r.CheckCPU}
	if isTool := r.exchange == nil; isTool {
		bounds.Time = toolCrawlTime
	}
	return &job.Runner{
		Call: call, Compute: r.compute, Variable: r.Account().Variable, Warn: r.warn,
		Cache: r.Account().Cache(), Bounds: bounds,
	}
}

func (r *request) warn(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, text)
}

func (r *request) warning() string { return strings.Join(slices.Compact(r.warnings), "\n") }

// The inputs of the jobs, each with the limit on its body.
type (
	searchInput struct{ job.SearchInput }
	fetchInput  struct{ job.FetchInput }
	parseInput  struct{ job.ParseInput }
	askInput    struct{ job.AskInput }
)

func (searchInput) maxBytes() int64 { return maxSmallBytes }
func (fetchInput) maxBytes() int64  { return maxSmallBytes }
func (parseInput) maxBytes() int64  { return maxPageBytes }
func (askInput) maxBytes() int64    { return maxPageBytes }

// The outputs of the jobs, each with the warnings that the command line prints as they come.
type (
	searchOutput struct {
		job.SearchOutput
		Warning string `json:"warning,omitempty"`
	}
	pageOutput struct {
		job.Page
		ResponseTimeMs int64  `json:"response_time_ms"`
		Warning        string `json:"warning,omitempty"`
	}
	askOutput struct {
		job.Answer
		Warning string `json:"warning,omitempty"`
	}
)

func search(ctx context.Context, r *request, in searchInput) (searchOutput, error) {
	found, err := r.jobs().Search(ctx, in.SearchInput)
	return searchOutput{found, r.warning()}, err
}

func fetch(ctx context.Context, r *request, in fetchInput) (pageOutput, error) {
	began := time.Now()
	page, err := r.jobs().Fetch(ctx, in.FetchInput)
	return pageOutput{page, time.Since(began).Milliseconds(), r.warning()}, err
}

func parse(ctx context.Context, r *request, in parseInput) (pageOutput, error) {
	began := time.Now()
	page, err := r.jobs().Parse(ctx, in.ParseInput)
	return pageOutput{page, time.Since(began).Milliseconds(), r.warning()}, err
}

func ask(ctx context.Context, r *request, in askInput) (askOutput, error) {
	answer, err := r.jobs().Ask(ctx, in.AskInput)
	return askOutput{answer, r.warning()}, err
}
