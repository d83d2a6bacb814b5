package abi

// Permissions is what a package may reach. The zero value allows nothing.
type Permissions struct {
	// Net holds rules of the form [METHOD ][scheme://]host[:port][/path prefix],
	// by default https on port 443. They reach public addresses only.
	Net []string `json:"net,omitempty"`
	// LAN holds rules of the same form that name one host each, and may also
	// reach loopback and private addresses.
	LAN []string `json:"lan,omitempty"`
	// Env names the variables whose values the package may read.
	Env []string `json:"env,omitempty"`
	// Secrets names the variables that it may send but never read.
	Secrets map[string]Secret `json:"secrets,omitempty"`
	// Credentials are authentications that the host makes for it, by the name of each one's placeholder.
	Credentials map[string]Credential `json:"credentials,omitempty"`
	// Call names the plugins that may use their own grant when it calls them,
	// or "configured:" and a kind.
	Call []string `json:"call,omitempty"`
	// Functions names the embedding program's functions that it may call.
	Functions []string `json:"functions,omitempty"`
	// Storage lets it keep data from one call to the next. Nil gives none.
	Storage *Storage `json:"storage,omitempty"`
}

// Limits bound one call. A zero field leaves that limit as it was.
type Limits struct {
	// MemoryMiB bounds the guest's memory, and the host memory held for it.
	// The default is 128.
	MemoryMiB int `json:"memoryMiB,omitempty"`
	// CPUMs bounds the time spent computing. The default is 10,000.
	CPUMs int `json:"cpuMs,omitempty"`
	// TimeoutMs bounds the time in all. The default is 30,000, and 120,000 for ask.
	TimeoutMs int `json:"timeoutMs,omitempty"`
}

// A Manifest is a package's grotto.json. It only asks: nothing in it is
// allowed until it is in a [Grant].
type Manifest struct {
	Schema string `json:"$schema,omitempty"`
	// Settings are what it asks each user for. Its rules, hosts and Match may hold one as ${NAME}.
	Settings    map[string]Setting `json:"settings,omitempty"`
	Permissions Permissions        `json:"permissions,omitzero"`
	Limits      Limits             `json:"limits,omitzero"`
	Match       []string           `json:"match,omitempty"`
	// AskInput is "url" if its ask plugin takes the URL, or "content".
	AskInput string `json:"askInput,omitempty"`
}

// A Grant is what a user gave a package.
type Grant struct {
	Permissions Permissions `json:"permissions,omitzero"`
	Limits      Limits      `json:"limits,omitzero"`
	// Match holds hosts, or "*." and a domain. The package's extractor sees only
	// their pages, and its fetch plugin is sent their URLs.
	Match []string `json:"match,omitempty"`
	// Settings holds the values that the user gave the package's settings. The rules
	// of Permissions already have them filled in.
	Settings map[string]string `json:"settings,omitempty"`
	// Callees ties entries of Permissions.Call to the plugins that they named
	// when they were granted. An entry with none is looked up at each call.
	Callees map[string]Callee `json:"callees,omitempty"`
	// Loans holds what each entry of Permissions.Call reached when it was granted. The
	// entry lends no more than that, whatever is installed or granted later. An entry
	// with none lends all that its plugin has at each call.
	Loans map[string]Loan `json:"loans,omitempty"`
	// Plugins lists the package's plugins that the user approved. Any other is skipped.
	// Nil approves whatever the package declares, but for its tools.
	Plugins []Approval `json:"plugins,omitzero"`
}

// A Loan is all that a call grant reaches, through its plugin and those that it calls in turn.
type Loan struct {
	// Net and LAN hold rules, as in [Permissions].
	Net []string `json:"net,omitempty"`
	LAN []string `json:"lan,omitempty"`
	// Variables names those that the plugins read, or send as secrets.
	Variables []string `json:"variables,omitempty"`
	// Storage says that the plugins may use their storage.
	Storage bool `json:"storage,omitzero"`
}

// An Approval is a plugin as the user was shown it.
type Approval struct {
	Name string `json:"name"`
	Kind Kind   `json:"type"`
	// Match keeps an extractor to these hosts once [Grant.Match] has been revoked.
	Match []string `json:"match,omitempty"`
	// Definition is the hash of a tool's description, schemas and annotations.
	Definition string `json:"definition,omitempty"`
}

// A Callee identifies a plugin in a way that no other package can claim.
type Callee struct {
	Plugin string `json:"plugin"`
	// Package is the real path of its package, or the name of one that is not a
	// folder. It is empty for a built-in.
	Package string `json:"package,omitempty"`
}

// A Policy is an administrator's ceiling over all grants and limits.
type Policy struct {
	// Allow bounds every request, a built-in's too. Nil sets no bound.
	Allow *Allow `json:"allow,omitempty"`
	// Deny names what no request may reach, whatever Allow says.
	Deny *Deny `json:"deny,omitempty"`
	// Limits holds the highest limits that a call may have.
	Limits Limits `json:"limits,omitzero"`
	// Lock is the path of a lock file. The grotto command then loads only that
	// file's packages, with its grants.
	Lock string `json:"lock,omitempty"`
	// Review makes a tenant's uploads and wider grants wait for the operator. Only a multi-tenant server reads it.
	Review bool `json:"review,omitzero"`
}

// Allow is what a [Policy] leaves open.
type Allow struct {
	// Net and LAN hold rules, as in [Permissions]. With none, no request is allowed.
	Net []string `json:"net,omitempty"`
	LAN []string `json:"lan,omitempty"`

	// Env names the variables that a package may read. A name may end in *.
	// For this list and the next two, nil sets no bound and an empty list allows none.
	Env []string `json:"env,omitzero"`
	// Secrets names the variables that may be sent, as NAME or as NAME@HOST. A name may end in *.
	// Each key of a credential must be allowed at its token endpoint, and at its host.
	Secrets []string `json:"secrets,omitzero"`
	// Call names the plugins that a call grant may lend. A name may end in *.
	Call []string `json:"call,omitzero"`
	// Functions names the embedding program's functions that a package may call, in the same way.
	Functions []string `json:"functions,omitzero"`
	// Storage is the most that one package may keep. Nil sets no bound, and a MaxMiB of 0 allows none.
	Storage *Storage `json:"storage,omitzero"`

	// Proxy lists the URLs that [Config.Proxy] may have. With nil, Net or LAN must name its host.
	Proxy []string `json:"proxy,omitzero"`
	// CAFile lists the paths that [Config.CAFile] may have. Nil sets no bound.
	CAFile []string `json:"caFile,omitzero"`
}

// Deny is what a [Policy] closes.
type Deny struct {
	// Hosts holds hosts, or "*." and a domain. Each is denied for every scheme, and
	// unless it gives a port for every port.
	Hosts []string `json:"hosts,omitempty"`
}
