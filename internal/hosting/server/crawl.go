package server

import (
	"cmp"
	"context"
	"time"

	"github.com/grotto-run/grotto/internal/job"
)

// The limits on a request that reads many pages.
const (
	maxCrawlPages = 500
	maxCrawlTime  = 2 * time.Minute
	maxCrawlChars = 16 << 20
	// toolCrawlTime is within the minute that MCP clients wait by default.
	toolCrawlTime = 50 * time.Second
	// toolCrawlChars bounds the reply for an agent that sets no bound: about 10,000 tokens.
	toolCrawlChars = 40_000
	minCrawlChars  = 1000
)

type crawlInput struct {
	job.CrawlInput
	MaxTotalChars int `json:"max_total_chars,omitzero" jsonschema:"About the most characters of the whole reply"`
}

func (crawlInput) maxBytes() int64 { return maxSmallBytes }

type crawlOutput struct {
	job.CrawlOutput
	Warning string `json:"warning,omitempty"`
}

func crawl(ctx context.Context, r *request, in crawlInput) (crawlOutput, error) {
	size := min(max(cmp.Or(in.MaxTotalChars, maxCrawlChars), minCrawlChars), maxCrawlChars)
	out, err := r.jobs().CrawlWithin(ctx, in.CrawlInput, size)
	return crawlOutput{out, r.warning()}, err
}

func crawlTool(ctx context.Context, r *request, in crawlInput) (crawlOutput, error) {
	in.MaxTotalChars = cmp.Or(in.MaxTotalChars, toolCrawlChars)
	return crawl(ctx, r, in)
}
