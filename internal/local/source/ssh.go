package source

import (
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"

	"github.com/grotto-run/grotto/abi"
)

// An agentLogin offers the keys of the user's ssh agent.
type agentLogin struct{ *gitssh.PublicKeysCallback }

// ClientConfig leaves the host's key to go-git's dialler, which also checks it against known_hosts. Only
// then does it ask for a kind of key that is listed there, and not one that would seem to have changed.
func (a agentLogin) ClientConfig() (*ssh.ClientConfig, error) {
	return &ssh.ClientConfig{User: a.User, Auth: []ssh.AuthMethod{ssh.PublicKeysCallback(a.Callback)}}, nil
}

func sshFailure(err error) error {
	return abi.Errorf(abi.CodeFetchFailed, "%w", err).
		WithHint("ssh needs your key in a running agent (ssh-add), and the host in ~/.ssh/known_hosts (connect to it once with ssh)")
}
