package source

import (
	"cmp"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
)

type request struct {
	Source
	Proxy, CAFile string
	Environment   map[string]string
}

type response struct {
	Fetched
	Code          abi.Code
	Message, Hint string
}

// serve runs in the child.
func serve(work request) response {
	for name, value := range work.Environment {
		if value != "" {
			os.Setenv(name, value)
		}
	}
	fetched, err := work.fetch()
	if err == nil {
		return response{Fetched: fetched}
	}
	failure := abi.AsError(err)
	if failure.Code == abi.CodeInternal {
		failure.Code = abi.CodeFetchFailed
	}
	return response{Code: failure.Code, Message: failure.Message, Hint: failure.Hint}
}

func (r request) fetch() (Fetched, error) {
	commit, err := r.findCommit()
	if err != nil {
		return Fetched{}, err
	}
	tree, err := commit.Tree()
	if err == nil && r.Path != "" {
		if tree, err = tree.Tree(r.Path); err != nil {
			err = abi.Errorf(abi.CodeNotFound, "it has no folder %q", r.Path)
		}
	}
	if err != nil {
		return Fetched{}, err
	}
	walk := walker{Fetched: Fetched{Files: pack.Files{}, Commit: commit.Hash.String()}}
	err = walk.folder(tree, "")
	return walk.Fetched, err
}

func (r request) findCommit() (*object.Commit, error) {
	// go-git's file transport would run git, so a local repository is opened directly.
	dir := r.Location
	if parsed, err := url.Parse(dir); err == nil && parsed.Scheme == "file" {
		if dir = filepath.FromSlash(parsed.Path); filepath.VolumeName(strings.TrimPrefix(parsed.Path, "/")) != "" {
			dir = dir[1:]
		}
	}
	if filepath.IsAbs(dir) {
		repository, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
		if err != nil {
			return nil, err
		}
		return r.commitIn(repository, "")
	}

	options := git.CloneOptions{URL: r.Location, Depth: 1, SingleBranch: true, Tags: git.NoTags}
	if strings.HasPrefix(r.Location, "https:") {
		options.ProxyOptions = transport.ProxyOptions{URL: r.Proxy}
		options.CABundle, _ = os.ReadFile(r.CAFile) // The engine has checked that it can be read.
		return r.clone(options)
	}
	var commit *object.Commit
	var err error
	if options.Auth, err = loginTo(r.Location); err == nil {
		commit, err = r.clone(options)
	}
	if err != nil && abi.AsError(err).Code == abi.CodeInternal && !errors.Is(err, transport.ErrRepositoryNotFound) {
		err = sshFailure(err)
	}
	return commit, err
}

func (r request) clone(options git.CloneOptions) (*object.Commit, error) {
	// One commit is enough if a branch or a tag names the one wanted.
	names := []plumbing.ReferenceName{plumbing.HEAD}
	if r.Ref != "" {
		names = []plumbing.ReferenceName{plumbing.NewBranchReferenceName(r.Ref), plumbing.NewTagReferenceName(r.Ref)}
	}
	for _, options.ReferenceName = range names {
		if repository, err := git.Clone(memory.NewStorage(), nil, new(options)); err == nil {
			if commit, err := r.commitIn(repository, "HEAD"); err == nil {
				return commit, nil
			}
		}
	}
	options.Depth, options.SingleBranch, options.ReferenceName, options.Tags, options.Mirror = 0, false, "", git.AllTags, true
	repository, err := git.Clone(memory.NewStorage(), nil, &options)
	if errors.Is(err, transport.ErrAuthenticationRequired) {
		return nil, abi.Errorf(abi.CodeFetchFailed, "it does not exist, or needs a login").WithHint("for a private repository, use its ssh URL with a key in your ssh agent")
	} else if err != nil {
		return nil, err
	}
	return r.commitIn(repository, "")
}

// commitIn returns the wanted commit. head, if set, is what the ref is called in the repository.
func (r request) commitIn(repository *git.Repository, head string) (*object.Commit, error) {
	if r.Commit != "" {
		commit, err := repository.CommitObject(plumbing.NewHash(r.Commit))
		if err != nil {
			return nil, abi.Errorf(abi.CodeNotFound, "it has no commit %.64q", r.Commit)
		}
		return commit, nil
	}
	hash, err := repository.ResolveRevision(plumbing.Revision(cmp.Or(head, r.Ref, "HEAD")))
	if err != nil {
		return nil, abi.Errorf(abi.CodeNotFound, "it has no branch, tag or commit %q", cmp.Or(r.Ref, "HEAD"))
	}
	return repository.CommitObject(*hash)
}

// A walker counts folders too, since a few trees can name billions of them.
type walker struct {
	Fetched
	files, folders pack.Tally
}

func (w *walker) folder(tree *object.Tree, prefix string) error {
	for _, entry := range tree.Entries {
		name := prefix + entry.Name
		var err error
		switch {
		case path.Base(name) != entry.Name || entry.Name == ".." || entry.Name == ".":
			err = invalid("the path %.200q is not a plain one inside the package", name)
		case pack.IsIgnored(entry.Name):
		case entry.Mode == filemode.Dir:
			var inner *object.Tree
			if err = w.folders.Add(int64(len(name))); err == nil {
				inner, err = tree.Tree(entry.Name)
			}
			if err == nil {
				err = w.folder(inner, name+"/")
			}
		case entry.Mode.IsRegular() || entry.Mode == filemode.Executable:
			err = w.file(tree, entry, name)
		default:
			w.Skipped, err = append(w.Skipped, name), w.files.Add(0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) file(tree *object.Tree, entry object.TreeEntry, name string) error {
	size, err := tree.Size(entry.Name)
	if err == nil {
		err = w.files.Add(size)
	}
	if err != nil {
		return err
	}
	file, err := tree.TreeEntryFile(&entry)
	if err != nil {
		return err
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	w.Files[name], err = io.ReadAll(io.LimitReader(content, size))
	return err
}
