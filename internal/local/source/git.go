package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/grotto-run/grotto/abi"
)

// shortestCommitID is the fewest digits that git itself prints for a commit.
const shortestCommitID = 7

// A request is what the child is given. Its Location holds no password.
type request struct {
	Source
	Login         login
	Proxy, CAFile string
	Environment   map[string]string
}

type response struct {
	Fetched
	Code          abi.Code
	Message, Hint string
}

// serve runs in the child, so it may change the process's variables and go-git's.
func serve(work request) response {
	for name, value := range work.Environment {
		if value != "" {
			os.Setenv(name, value)
		}
	}
	// go-git withholds multi_ack, without which Azure DevOps refuses a client. It lacks that
	// capability only for telling a server which commits it has, and a fresh clone has none.
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
	// Each transport is added when it is chosen. The one for files would run git.
	clear(client.Protocols)

	fetched, err := work.fetch()
	if err == nil {
		return response{Fetched: fetched}
	}
	failure := abi.AsError(err)
	if failure.Code == abi.CodeInternal {
		failure.Code = abi.CodeFetchFailed
	}
	// go-git puts the whole body of a server's error into its own.
	message := fmt.Sprintf("%.500s", work.Login.hide(failure.Message))
	return response{Code: failure.Code, Message: message, Hint: failure.Hint}
}

func (r request) fetch() (Fetched, error) {
	commit, err := r.findCommit()
	if err != nil {
		return Fetched{}, err
	}
	tree, err := commit.Tree()
	if err != nil {
		return Fetched{}, err
	}
	if r.Path != "" {
		tree, err = tree.Tree(r.Path)
		if err != nil {
			return Fetched{}, abi.Errorf(abi.CodeNotFound, "it has no folder %q", r.Path)
		}
	}
	fetched, err := readTree(tree)
	fetched.Commit = commit.Hash.String()
	return fetched, err
}

func (r request) findCommit() (*object.Commit, error) {
	if filepath.IsAbs(r.Location) {
		return r.openFolder(r.Location)
	}
	address, err := url.Parse(r.Location)
	switch {
	case err == nil && address.Scheme == "file":
		dir := address.Path
		if rest := strings.TrimPrefix(dir, "/"); filepath.VolumeName(rest) != "" {
			dir = rest // It is such as /C:/folder.
		}
		return r.openFolder(filepath.FromSlash(dir))
	case err == nil && address.Scheme == "https":
		return r.cloneOverHTTPS(address)
	}
	return r.cloneOverSSH()
}

func (r request) openFolder(dir string) (*object.Commit, error) {
	repository, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, err
	}
	return r.commitIn(repository, cmp.Or(r.Ref, "HEAD"))
}

func (r request) cloneOverHTTPS(address *url.URL) (*object.Commit, error) {
	https, err := r.httpsTransport(address)
	if err != nil {
		return nil, err
	}
	client.InstallProtocol("https", https)
	commit, err := r.clone(nil)
	if isRefusal(err) {
		return nil, r.Login.refusal(address)
	}
	return commit, err
}

func (r request) cloneOverSSH() (*object.Commit, error) {
	endpoint, err := transport.NewEndpoint(r.Location)
	if err != nil || endpoint.Protocol != "ssh" {
		return nil, invalid("it is not a git URL").WithHint("an ssh URL is such as git@example.com:team/plugin.git")
	}
	client.InstallProtocol("ssh", gitssh.DefaultClient)
	keys, err := gitssh.NewSSHAgentAuth(endpoint.User)
	if err != nil {
		return nil, sshFailure(err)
	}
	commit, err := r.clone(agentLogin{keys})
	if err != nil && abi.AsError(err).Code == abi.CodeInternal && !errors.Is(err, transport.ErrRepositoryNotFound) {
		return nil, sshFailure(err)
	}
	return commit, err
}

// clone gets the wanted commit alone if a tag or a branch names it, and otherwise the whole history.
func (r request) clone(auth transport.AuthMethod) (*object.Commit, error) {
	for _, name := range r.namesToTry() {
		repository, err := git.Clone(memory.NewStorage(), nil, &git.CloneOptions{
			URL: r.Location, Auth: auth, ReferenceName: name, Depth: 1, SingleBranch: true, Tags: git.NoTags,
		})
		// Sending a bad password again could lock the user's account.
		if isRefusal(err) {
			return nil, err
		}
		if err != nil {
			continue
		}
		if commit, err := r.commitIn(repository, "HEAD"); err == nil {
			return commit, nil
		}
	}
	repository, err := git.Clone(memory.NewStorage(), nil, &git.CloneOptions{
		URL: r.Location, Auth: auth, Tags: git.AllTags, Mirror: true,
	})
	if err != nil {
		return nil, err
	}
	return r.commitIn(repository, cmp.Or(r.Ref, "HEAD"))
}

// namesToTry returns the references that the ref may be. As in git, a commit's id counts before a
// tag and a tag before a branch, so that whoever may push a branch cannot take over a pinned ref.
func (r request) namesToTry() []plumbing.ReferenceName {
	switch {
	case r.Ref == "":
		return []plumbing.ReferenceName{plumbing.HEAD}
	case len(r.Ref) >= shortestCommitID && strings.Trim(r.Ref, "0123456789abcdefABCDEF") == "":
		return nil
	}
	return []plumbing.ReferenceName{plumbing.NewTagReferenceName(r.Ref), plumbing.NewBranchReferenceName(r.Ref)}
}

// commitIn returns the wanted commit. revision is what the ref is called in the repository.
func (r request) commitIn(repository *git.Repository, revision string) (*object.Commit, error) {
	id := r.Commit
	if id == "" && plumbing.IsHash(r.Ref) {
		// A whole id is never taken for a branch of that name, even if its commit has gone.
		id = r.Ref
		if tag, err := repository.TagObject(plumbing.NewHash(id)); err == nil {
			id = tag.Target.String()
		}
	}
	if id != "" {
		commit, err := repository.CommitObject(plumbing.NewHash(id))
		if err != nil {
			return nil, abi.Errorf(abi.CodeNotFound, "it has no commit %.64q", id)
		}
		return commit, nil
	}
	hash, err := repository.ResolveRevision(plumbing.Revision(revision))
	if err != nil {
		return nil, abi.Errorf(abi.CodeNotFound, "it has no branch, tag or commit %q", cmp.Or(r.Ref, "HEAD"))
	}
	return repository.CommitObject(*hash)
}
