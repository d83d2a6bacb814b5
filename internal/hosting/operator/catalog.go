package operator

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// An Offer describes a package of the catalog.
type Offer struct {
	Name      string    `json:"name"`
	Hash      string    `json:"hash"`
	Size      int64     `json:"size"`
	Published time.Time `json:"published_at"`
	store.Declaration
}

// DescribeOffer describes a package of the catalog.
func DescribeOffer(offer store.Offer) Offer {
	p := offer.Package
	return Offer{p.Name, p.Hash, p.Size, p.Created, offer.Declaration}
}

// OfferDetail is an offer with the number of tenants that have it.
type OfferDetail struct {
	Offer
	Installs int64         `json:"installs" jsonschema:"Tenants that have this version"`
	Waiting  int64         `json:"waiting" jsonschema:"Tenants that keep an earlier version, because this one asks for more"`
	Consent  []advice.Line `json:"consent,omitempty" jsonschema:"What it asks for, in plain words"`
}

// A CatalogPage is some offers, in order of name.
type CatalogPage struct {
	Catalog []Offer `json:"catalog"`
	Next    string  `json:"next,omitzero"`
}

// Catalog returns a page of the catalog.
func (o *Operator) Catalog(ctx context.Context, paging Paging) (CatalogPage, error) {
	limit, err := paging.Size()
	if err != nil {
		return CatalogPage{}, err
	}
	offers, next, err := o.store.Catalog(ctx, paging.After, limit)
	return CatalogPage{each(offers, DescribeOffer), next}, err
}

// Offer describes the package of a name in the catalog.
func (o *Operator) Offer(ctx context.Context, name string) (OfferDetail, error) {
	offer, err := o.store.Offer(ctx, name)
	if err != nil {
		return OfferDetail{}, err
	}
	installs, waiting, err := o.store.Installs(ctx, offer)
	return OfferDetail{DescribeOffer(offer), installs, waiting, describeManifest(name, offer.Declaration)}, err
}

// Publish puts a .tar.gz in the catalog, once it has loaded as it would for one of the tenants. Those that have
// an earlier version move to this one, unless it asks for more than that did: then each must install it again.
func (o *Operator) Publish(ctx context.Context, tenants *account.Tenants, name string, archive []byte) (OfferDetail, error) {
	offer, err := tenants.InspectOffer(ctx, name, archive)
	if err != nil {
		return OfferDetail{}, err
	}
	asksNoMore := func(earlier store.Declaration) bool {
		return account.IncreaseOver(offer.Declaration, earlier, abi.Grant{}).IsEmpty()
	}
	if err := o.store.Publish(ctx, o.by, offer, archive, asksNoMore); err != nil {
		return OfferDetail{}, err
	}
	return o.Offer(ctx, name)
}

// Withdraw takes a package out of the catalog, and from every tenant that has installed it.
func (o *Operator) Withdraw(ctx context.Context, name string) error {
	return o.store.Withdraw(ctx, o.by, name)
}
