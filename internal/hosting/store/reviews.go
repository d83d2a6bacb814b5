package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// maxReviews bounds what one tenant may have waiting, so that it cannot bury the others' in the queue.
const maxReviews = 100

// A ReviewKind says what waits for review.
type ReviewKind string

// The kinds of review.
const (
	ReviewUpload ReviewKind = "upload"
	ReviewGrant  ReviewKind = "grant"
)

// A Declaration is what a version of a package says of itself.
type Declaration struct {
	// Version and Description are from its package.json.
	Version     string           `json:"version,omitzero"`
	Description string           `json:"description,omitzero"`
	Manifest    abi.Manifest     `json:"manifest,omitzero"`
	Plugins     []abi.PluginInfo `json:"plugins"`
}

// A Proposal is what a tenant asks of the operator.
type Proposal struct {
	Declaration Declaration `json:"declaration,omitzero"`
	// Earlier is that of the version that an upload would replace.
	Earlier Declaration `json:"earlier,omitzero"`
	// Plan gives the grant that holds once it is approved.
	Plan GrantPlan `json:"plan,omitzero"`
	// Author is the tenant's token that asked.
	Author string `json:"author,omitzero"`
}

// A Review is a change that waits for the operator.
type Review struct {
	ID   string
	Kind ReviewKind
	// TenantID and TenantName say whose it is.
	TenantID, TenantName string
	// Package is the upload, or else has the name and the hash of the version to be granted more.
	Package  Package
	Proposal Proposal
}

const selectReviews = `SELECT id, kind, reviews.tenant, ledgers.name,
	reviews.name, hash, size, created, upload, summary, proposal
	FROM reviews JOIN ledgers ON ledgers.tenant = reviews.tenant WHERE NOT removed`

func (r *Review) fields() []any {
	p := &r.Package
	return []any{
		&r.ID, &r.Kind, &r.TenantID, &r.TenantName,
		&p.Name, &p.Hash, &p.Size, asTime{&p.Created}, &p.upload, &p.Summary, asJSON{&r.Proposal},
	}
}

// ProposeUpload is [Store.PutPackage] for an upload that must wait for review, and returns the review's id.
// It takes the place of any upload of that name that was waiting.
func (s *Store) ProposeUpload(
	ctx context.Context, by Author, tenant string, p Package, archive []byte, proposal Proposal,
) (id string, err error) {
	if err := s.checkFits(ctx, tenant, p.Size); err != nil {
		return "", err
	}
	err = s.withUpload(ctx, tenant, archive, func(upload string) error {
		p.upload = upload
		return s.revise(ctx, tenant, func(t *transaction) (err error) {
			keepUpload(t, upload)
			id, err = insertReview(t, by, Review{Kind: ReviewUpload, TenantID: tenant, Package: p, Proposal: proposal})
			return err
		})
	})
	return id, err
}

// ProposeGrant is [Store.Grant] for a grant that must wait for review, and returns the review's id.
// It takes the place of any grant of that package that was waiting.
func (s *Store) ProposeGrant(ctx context.Context, by Author, tenant, name, hash string, proposal Proposal) (string, error) {
	var id string
	err := s.revise(ctx, tenant, func(t *transaction) (err error) {
		if inUse := packageInUse(t, tenant, name); inUse == nil || inUse.Hash != hash {
			return replaced(name)
		}
		p := Package{Name: name, Hash: hash}
		id, err = insertReview(t, by, Review{Kind: ReviewGrant, TenantID: tenant, Package: p, Proposal: proposal})
		return err
	})
	return id, err
}

// insertReview always makes a new id, so that the operator never approves anything but what they were shown.
func insertReview(t *transaction, by Author, r Review) (id string, err error) {
	p, now := r.Package, time.Now().UnixNano()
	deleteReviews(t, "tenant = $1 AND name = $2 AND kind = $3", r.TenantID, p.Name, string(r.Kind))
	if t.number("SELECT COUNT(*) FROM reviews WHERE tenant = $1", r.TenantID) >= maxReviews {
		return "", abi.Errorf(CodeStorageLimit, "a tenant may have %d changes waiting for review", maxReviews).
			WithHint("wait for the operator, or delete a package that waits")
	}
	r.ID = fmt.Sprintf("%016x%s", now, newID()[:6])
	r.Proposal.Author = by.Actor
	t.exec(`INSERT INTO reviews (id, tenant, name, kind, hash, size, created, upload, summary, proposal)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		r.ID, r.TenantID, p.Name, string(r.Kind), p.Hash, p.Size, now, p.upload, p.Summary, ToJSON(r.Proposal))
	t.audit(r.TenantID, by, r.record("review.request", ""))
	return r.ID, makeRoom(t, r.TenantID)
}

func (r *Review) record(action, reason string) abi.Record {
	return abi.Record{
		Action: action, Target: r.ID, Package: r.Package.Name, Hash: r.Package.Hash, Detail: string(r.Kind), Reason: reason,
	}
}

// deleteReviews deletes those that meet a condition, with their uploads, and reports whether there were any.
func deleteReviews(t *transaction, condition string, args ...any) bool {
	uploads := selectAll(t, oneColumn[string], "DELETE FROM reviews WHERE "+condition+" RETURNING upload", args...)
	for _, upload := range uploads {
		dropUpload(t, upload)
	}
	return len(uploads) > 0
}

// Reviews returns a page of what waits, oldest first. The tenant is an id, or empty for all.
// after is empty, or the next that came with the page before.
func (s *Store) Reviews(ctx context.Context, tenant, after string, limit int) (page []Review, next string, err error) {
	args := arguments{storable(after), limit + 1}
	condition := " AND id > $1"
	if tenant != "" {
		condition += " AND reviews.tenant = " + args.add(tenant)
	}
	all, err := queryAll(ctx, s.reports, (*Review).fields, selectReviews+condition+" ORDER BY id LIMIT $2", args...)
	page, next = cutPage(all, limit, func(last Review) string { return last.ID })
	return page, next, err
}

// ReviewsOf lists what of one package waits.
func (s *Store) ReviewsOf(ctx context.Context, tenant, name string) ([]Review, error) {
	return queryAll(ctx, s.reports, (*Review).fields,
		selectReviews+" AND reviews.tenant = $1 AND reviews.name = $2 ORDER BY id", tenant, name)
}

// Review returns the review of an id.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	review, err := queryOne(ctx, s.reports, (*Review).fields, selectReviews+" AND id = $1", storable(id))
	if review == nil {
		return Review{}, cmp.Or(err, noReview(id))
	}
	return *review, nil
}

func noReview(id string) error {
	return abi.Errorf(abi.CodeNotFound, "no review with the id %.40q waits", id).
		WithHint("it may have been decided, or its tenant may have replaced it")
}

// Decide makes the change that a review holds, or drops it. The reason goes into the tenant's audit log.
func (s *Store) Decide(ctx context.Context, by Author, id string, approve bool, reason string) error {
	r, err := s.Review(ctx, id)
	if err != nil {
		return err
	}
	err = s.revise(ctx, r.TenantID, func(t *transaction) error {
		if !deleteReviews(t, "id = $1", r.ID) {
			return noReview(id)
		}
		if !approve {
			t.audit(r.TenantID, by, r.record("review.reject", reason))
			return nil
		}
		t.audit(r.TenantID, by, r.record("review.approve", reason))
		if r.Kind == ReviewGrant {
			_, err := addGrant(t, by, r.TenantID, r.Package.Name, r.Package.Hash, r.Proposal.Plan)
			return err
		}
		if err := putVersion(t, r.TenantID, &r.Package, r.Proposal.Plan); err != nil {
			return err
		}
		t.audit(r.TenantID, by, r.Package.record("package.upload"))
		return nil
	})
	if err == nil {
		_ = s.discardUploadsOf(ctx, r.TenantID) // If this fails, Tidy does it later.
	}
	return err
}
