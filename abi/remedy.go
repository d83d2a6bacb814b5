package abi

import "slices"

// A Remedy is one thing that would put a failure right. It is data, so that each
// reader can be told in its own terms: a command, a request or a value.
type Remedy struct {
	Kind RemedyKind
	// Package is the package that it is about, if any.
	Package string
	// Permissions is what Package lacks, for [RemedyGrant].
	Permissions Permissions
	// Names holds what Kind says that it does.
	Names []string
	// Command is how to grant what is lacking, if the package's own Hint words that.
	Command string
}

// A RemedyKind says what a [Remedy] asks for. Later releases may add kinds.
type RemedyKind string

// The kinds of remedy.
const (
	// RemedyGrant grants Permissions to Package.
	RemedyGrant RemedyKind = "grant"
	// RemedyGrantVariables grants Package the variables in Names, which it read in vain.
	RemedyGrantVariables RemedyKind = "grant_variables"
	// RemedySetVariables gives a value to the variables in Names.
	RemedySetVariables RemedyKind = "set_variables"
	// RemedyGiveSettings gives a value to the settings of Package that are in Names.
	RemedyGiveSettings RemedyKind = "give_settings"
	// RemedyMoveSecrets is for the variables in Names, which Package puts where no secret can go.
	// Either its code sends them another way, or it is granted their values.
	RemedyMoveSecrets RemedyKind = "move_secrets"
	// RemedyLogIn has the user sign in for the credential of Package that is in Names.
	RemedyLogIn RemedyKind = "log_in"
	// RemedyRaiseLimit raises the limit in Names: "memoryMiB", "cpuMs" or "timeoutMs".
	RemedyRaiseLimit RemedyKind = "raise_limit"
	// RemedyListPlugins looks at the list of plugins, or at that of tools if Names holds "tool".
	RemedyListPlugins RemedyKind = "list_plugins"
	// RemedyChoosePlugin configures another plugin.
	RemedyChoosePlugin RemedyKind = "choose_plugin"
	// RemedyRestoreFiles puts back the files that Package was installed with.
	RemedyRestoreFiles RemedyKind = "restore_files"
	// RemedyApprovePlugins approves the plugins in Names, which Package did not have when it was granted.
	RemedyApprovePlugins RemedyKind = "approve_plugins"
	// RemedyText is advice that is the same for every reader. Names holds its lines.
	RemedyText RemedyKind = "text"
)

// Remedies returns what would put the failure right. If there are any, Hint is only their wording.
func (e *Error) Remedies() []Remedy {
	if e.remedies == nil {
		return nil
	}
	return slices.Clone(*e.remedies)
}

// WithRemedies returns a copy of e with more remedies. A hint that e had in plain words becomes the first.
func (e *Error) WithRemedies(more ...Remedy) *Error {
	remedied := *e
	if len(more) == 0 {
		return &remedied
	}
	all := e.Remedies()
	if all == nil && e.Hint != "" {
		all = []Remedy{{Kind: RemedyText, Names: []string{e.Hint}}}
	}
	all = append(all, more...)
	remedied.remedies = &all
	return &remedied
}
