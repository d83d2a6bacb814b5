package operator

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Review describes a change that waits. All its text but the id is the tenant's.
type Review struct {
	ID        string           `json:"id"`
	Kind      store.ReviewKind `json:"kind" jsonschema:"upload or grant"`
	Tenant    string           `json:"tenant"`
	Package   string           `json:"package"`
	Hash      string           `json:"hash"`
	Requested time.Time        `json:"requested_at"`
	Actor     string           `json:"actor"`
	store.Declaration
	KeepsGrant bool      `json:"keeps_grant" jsonschema:"Whether the grant that the package has now stays"`
	Adds       abi.Grant `json:"adds,omitzero" jsonschema:"What approval would add to the grant"`
}

// DescribeReview describes a change that waits.
func DescribeReview(r store.Review) Review {
	return Review{
		ID:          r.ID,
		Kind:        r.Kind,
		Tenant:      r.TenantName,
		Package:     r.Package.Name,
		Hash:        r.Package.Hash,
		Requested:   r.Package.Created,
		Actor:       r.Proposal.Author,
		Declaration: r.Proposal.Declaration,
		KeepsGrant:  r.Kind == store.ReviewGrant || r.Proposal.Plan.KeepFrom != "",
		Adds:        r.Proposal.Plan.Add,
	}
}

// A ReviewQuery picks reviews.
type ReviewQuery struct {
	Tenant string `json:"tenant,omitzero" jsonschema:"Only this tenant's"`
	Paging
}

// A ReviewPage is some reviews, oldest first.
type ReviewPage struct {
	Reviews []Review `json:"reviews"`
	Next    string   `json:"next,omitzero"`
}

// Reviews returns a page of what waits.
func (o *Operator) Reviews(ctx context.Context, query ReviewQuery) (ReviewPage, error) {
	limit, err := query.Size()
	if err != nil {
		return ReviewPage{}, err
	}
	tenant, err := o.tenantID(ctx, query.Tenant)
	if err != nil {
		return ReviewPage{}, err
	}
	reviews, next, err := o.store.Reviews(ctx, tenant, query.After, limit)
	return ReviewPage{each(reviews, DescribeReview), next}, err
}

// ReviewDetail is a review, set beside the version that is in use.
type ReviewDetail struct {
	Review
	Held    abi.Grant        `json:"held,omitzero" jsonschema:"The grant that the package has now"`
	Newly   account.Increase `json:"newly" jsonschema:"What it asks for and does not hold now, and its new plugins"`
	Consent []advice.Line    `json:"consent,omitempty" jsonschema:"The same in plain words, with its risks"`
	Files   []FileChange     `json:"files" jsonschema:"The files that differ from those in use"`
}

// Review describes a review: what the version could newly do, and how its files differ.
func (o *Operator) Review(ctx context.Context, id string) (ReviewDetail, error) {
	r, err := o.store.Review(ctx, id)
	if err != nil {
		return ReviewDetail{}, err
	}
	inUse, err := o.store.Package(ctx, r.TenantID, r.Package.Name)
	if err != nil {
		return ReviewDetail{}, err
	}
	detail := ReviewDetail{Review: DescribeReview(r), Files: []FileChange{}}
	if inUse != nil {
		detail.Held = inUse.Grant
	}
	asked := r.Proposal.Plan.Add
	if r.Kind == store.ReviewUpload {
		asked = policy.MergeGrants(policy.AskedAtMost(r.Proposal.Declaration.Manifest, detail.Held), asked)
		detail.Newly.Plugins = account.IncreaseOver(r.Proposal.Declaration, r.Proposal.Earlier, detail.Held).Plugins
		if detail.Files, err = o.compareFiles(ctx, r.TenantID, inUse, r.Package); err != nil {
			return ReviewDetail{}, err
		}
	}
	if beyond := policy.Beyond(asked, detail.Held); !policy.IsEmptyGrant(beyond) {
		detail.Newly.Grant = beyond
	}
	whole := policy.MergeGrants(detail.Held, asked)
	detail.Consent = describeIncrease(r.Package.Name, r.Proposal.Declaration, detail.Newly, whole)
	return detail, nil
}

// ReviewArchive returns the .tar.gz that a review is about.
func (o *Operator) ReviewArchive(ctx context.Context, id string) ([]byte, error) {
	r, err := o.store.Review(ctx, id)
	if err != nil {
		return nil, err
	}
	p := &r.Package
	if r.Kind == store.ReviewGrant {
		if p, err = o.store.Package(ctx, r.TenantID, p.Name); err != nil {
			return nil, err
		}
		if p == nil {
			return nil, store.NoPackage(r.Package.Name)
		}
	}
	return o.store.Archive(ctx, r.TenantID, *p)
}

// A Decision settles a review.
type Decision struct {
	Approve *bool  `json:"approve"`
	Reason  string `json:"reason,omitzero" jsonschema:"A note for the tenant, which goes into its audit log"`
}

// Decide makes the change that a review holds, or drops it.
func (o *Operator) Decide(ctx context.Context, id string, decision Decision) error {
	if decision.Approve == nil {
		return invalid(`a decision needs "approve"`).WithHint(`send {"approve": true} or {"approve": false}`)
	}
	return o.store.Decide(ctx, o.by, id, *decision.Approve, store.Shorten(decision.Reason))
}
