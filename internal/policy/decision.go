package policy

import "github.com/grotto-run/grotto/abi"

// A Decision says whether something may be done. The zero value denies it.
type Decision struct {
	// Authority says on whose word it is allowed, and is zero if it is not.
	Authority Authority
	// Reach is how far an allowed request may go.
	Reach Reach

	// Denial says why it is not allowed.
	Denial Denial
	// Lacks is what the chain's outermost package would need for it to be allowed. It is
	// empty if no grant to that package would do. It never names what another package
	// lacks, since the outermost one chose what that other was asked.
	Lacks abi.Permissions
	// Secret is the secret that was refused, and Place is where it was granted to go.
	Secret string
	Place  abi.Secret
}

// IsAllowed reports whether it may be done.
func (d Decision) IsAllowed() bool { return d.Authority != 0 }

// An Authority is whose word allows something.
type Authority int

// The authorities.
const (
	// ByGrant is the grants of the chain.
	ByGrant Authority = iota + 1
	// ByUser is the user's having given this very URL.
	ByUser
)

// A Denial is a reason to refuse. Package advice words it.
type Denial int

// The reasons to refuse a request, a call or a page.
const (
	NotGranted Denial = iota
	NotGrantedToCaller
	NotLent
	ForbiddenByPolicy
	Isolated
	ReservedAddress
	NoPublicAddress
	PublicToPrivate
	PrivateForbiddenByPolicy
	PrivateForClient
	PrivateNeedsLAN
	HoldsPrivatePage
	PrivatePage
	PrivateForScripts
	RenderNeedsCall
	NotGrantedToFinder
	LinkToPrivate
	IsolatedFromStorage
	StorageNeedsCall
	StorageSealed
	StorageReachesFurther

	// The reasons to refuse a secret follow.

	SecretNotGranted
	SecretNotLent
	SecretForbiddenByPolicy
	SecretOtherHost
	SecretOtherRequest
	SecretOtherPlace
	SecretHasNoSlot
	SecretOverHTTP
	CredentialMisplaced
)

func deny(why Denial) Decision { return Decision{Denial: why} }

func (d Decision) lacking(lacks abi.Permissions) Decision {
	d.Lacks = lacks
	return d
}
