package server

import (
	"context"

	"github.com/grotto-run/grotto/internal/job"
)

const cacheToolName = "cache"

type cacheInput struct{ job.CacheInput }

func (cacheInput) maxBytes() int64 { return maxSmallBytes }

type cacheOutput struct {
	job.CacheOutput
	Warning string `json:"warning,omitempty"`
}

func useCache(ctx context.Context, r *request, in cacheInput) (cacheOutput, error) {
	jobs := r.jobs()
	// The request is small, but its work is not.
	jobs.Compute = r.computeInLane
	out, err := jobs.UseCache(ctx, in.CacheInput)
	if out.Cleared != nil {
		r.RecordChange(ctx, "cache.clear", *out.Cleared)
	}
	return cacheOutput{out, r.warning()}, err
}
