package catalog

import (
	"bytes"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/guard"
	"github.com/grotto-run/grotto/sandbox"
)

// missingSettings returns the error of a package that has no value for a required setting, or nil.
func (p *Package) missingSettings(known *loadResult) *abi.Error {
	missing := policy.MissingSettings(known.Manifest.Settings, p.Grant.Settings)
	if len(missing) == 0 {
		return nil
	}
	return policy.SettingsError(p.Name, known.Manifest, missing)
}

// NoteLoadReads tells a scope of the variables that its package read as it loaded.
func NoteLoadReads(snapshot *sandbox.Snapshot, scope *guard.Scope) {
	// Most packages read none, and their calls are spared the decoding.
	if line, _, _ := bytes.Cut(snapshot.Note(), []byte("\n")); bytes.Contains(line, []byte(`"Read":`)) {
		found, _ := readNote(snapshot)
		scope.NoteRead(found.Read...)
	}
}

// Principal returns the package itself as the permission model sees it. Call it once it is in a [Registry].
func (p *Package) Principal() *policy.Principal {
	return p.principal(Declaration{Name: p.Name}, p.result.Load())
}

// UngrantedCredentials returns those that the package's manifest asks for, and that its grant lacks.
func (p *Package) UngrantedCredentials() map[string]abi.Credential {
	asked := policy.AskedWith(p.result.Load().Manifest, p.Grant)
	return policy.Beyond(asked, p.Grant).Permissions.Credentials
}
