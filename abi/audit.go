package abi

import "time"

// An Event is what a [Record] is about.
type Event string

// The events of the audit log.
const (
	EventCall    Event = "call"
	EventRequest Event = "request"
	EventSecret  Event = "secret"
	EventDenial  Event = "denial"
	EventGrant   Event = "grant"
	EventRevoke  Event = "revoke"
	// EventToken is the host's own request for the token of the credential in the record's Secret.
	EventToken Event = "token"
	// EventFunction is a package's call of one of the embedding program's functions.
	EventFunction Event = "function"
	// EventStorage is a package's change of its storage. The record's Action is "set", "delete" or "clear".
	EventStorage Event = "storage"
	// EventChange is any other change of what is stored. The record's Action says which.
	EventChange Event = "change"
	// EventRender is the running of a page's scripts in a browser. Their requests have records of their own.
	EventRender Event = "render"
	// EventOmitted stands for the records that one call made past its bound.
	EventOmitted Event = "omitted"
)

// The decisions of the audit log.
const (
	Allowed = "allowed"
	Denied  = "denied"
)

// A Record is one line of the audit log. It never holds a secret's value, a
// query string or a body.
type Record struct {
	Time  time.Time `json:"time"`
	Event Event     `json:"event"`
	// Decision is [Allowed] or [Denied].
	Decision string `json:"decision"`
	// RequestID is the same in all records of one HTTP request, MCP call or command.
	RequestID string `json:"request_id,omitempty"`
	// Action names a change, such as "package.install" or "secret.delete".
	Action string `json:"action,omitempty"`
	// Actor is who made a change on a server: "token:" and the id of a tenant's token, or "operator:" and how they came.
	Actor string `json:"actor,omitempty"`
	// Tenant names whose record it is, where the records of several tenants are listed together.
	Tenant string `json:"tenant,omitempty"`
	// Target is what a change was made to, if that is no package or secret, such as the id of a token.
	Target string `json:"target,omitempty"`
	// Detail says in words what a change set, such as a token's scopes or a tenant's new limits.
	Detail string `json:"detail,omitempty"`
	// Count is how many records an [EventOmitted] stands for.
	Count   int    `json:"count,omitzero"`
	Plugin  string `json:"plugin,omitempty"`
	Package string `json:"package,omitempty"`
	// Hash is the hash of the package's files.
	Hash string `json:"hash,omitempty"`
	// Callers names the plugins that led to this one, outermost first.
	Callers []string `json:"callers,omitempty"`
	// CallID tells one call of a plugin from all others in the process, and CallerID is that of
	// the call that made it, or zero. They are for building traces, and are not stored.
	CallID   uint64 `json:"-"`
	CallerID uint64 `json:"-"`
	Method   string `json:"method,omitempty"`
	Origin   string `json:"origin,omitempty"`
	Path     string `json:"path,omitempty"`
	Status   int    `json:"status,omitzero"`
	// Secret is the name of the secret, or the credential, that was sent or refused.
	Secret string `json:"secret,omitempty"`
	// Function is the name of the embedding program's function that was called or refused.
	Function string `json:"function,omitempty"`
	// Reason says why something was denied.
	Reason string `json:"reason,omitempty"`
	// Error is the class of a call's or a request's failure.
	Error Code `json:"error,omitempty"`
	// BytesIn counts the bytes of a response or a call's input, and BytesOut
	// those of a request's body or a call's result.
	BytesIn  int64 `json:"bytes_in,omitzero"`
	BytesOut int64 `json:"bytes_out,omitzero"`
	// StorageReads counts a call's reads of its own storage, which have no records of their own.
	StorageReads int64 `json:"storage_reads,omitzero"`
	// CPUMs is the CPU time of a call, with its callees'.
	CPUMs      float64 `json:"cpu_ms,omitzero"`
	DurationMs float64 `json:"duration_ms,omitzero"`
	// Grant is what was granted or revoked.
	Grant *Grant `json:"grant,omitempty"`
}
