// Package source gets a package's files from a git repository or a folder. It
// reads the blobs of one commit and runs nothing: no git, hook, filter or script.
package source

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/pack"
)

const maxTime = 3 * time.Minute

// A Source is where a package comes from.
type Source struct {
	// Location is a git URL or the path of a folder.
	Location string
	// Ref is a branch, a tag or a commit, and Path a folder inside the source. Each may be empty.
	Ref, Path string
	// Commit, if set, is the commit to take, whatever Ref names now.
	Commit string
}

// Fetched is a package as it was found.
type Fetched struct {
	Files  pack.Files
	Commit string
	// Skipped names the links and submodules, which are left out.
	Skipped []string
}

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}

// isSCP reports whether a location is of the form user@host:path.
func isSCP(location string) bool {
	host, _, found := strings.Cut(location, ":")
	return found && strings.Contains(host, "@") && !strings.ContainsAny(host, `/\`)
}

// Parse checks a source, and makes a folder's path absolute.
func Parse(location, ref, subfolder string) (Source, error) {
	s := Source{Location: location, Ref: ref, Path: path.Clean(filepath.ToSlash(subfolder))}
	if s.Path == "." {
		s.Path = ""
	}
	scheme, _, hasScheme := strings.Cut(location, "://")
	switch {
	case looksLikeOption(location) || strings.HasPrefix(ref, "-"):
		return s, invalid("a source, its host and its ref may not start with a dash")
	case s.Path != "" && !filepath.IsLocal(s.Path):
		return s, invalid("the path %q is not inside the source", subfolder)
	case hasScheme && scheme != "https" && scheme != "ssh" && scheme != "file", strings.Contains(scheme, "::"):
		return s, invalid("packages are not installed over %.20q", scheme).
			WithHint("use an https, ssh or file URL, or a folder")
	case hasScheme:
		return s, checkURL(location)
	case isSCP(location):
		return s, nil
	}
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return s, abi.Errorf(abi.CodeNotFound, "%s is neither a folder nor a git URL", location).
			WithHint("a git URL starts with https://, ssh://, file:// or git@")
	}
	var err error
	s.Location, err = filepath.Abs(location)
	return s, err
}

// looksLikeOption reports whether a location, its host, or the path that an ssh server is given starts with a dash.
func looksLikeOption(location string) bool {
	return strings.HasPrefix(location, "-") || strings.Contains(location, "@-") || strings.Contains(location, "://-") ||
		isSCP(location) && strings.Contains(location, ":-")
}

// checkURL fails for a URL that cannot name a repository. Its errors do not quote the URL, which may hold a token.
func checkURL(location string) error {
	address, err := url.Parse(location)
	switch {
	case err != nil:
		return invalid("the source is not a valid URL")
	case address.RawQuery != "" || address.Fragment != "":
		return invalid("a git URL may have nothing after a ? or a #").
			WithHint("give the repository's own URL, and any branch or folder apart from it")
	case address.Scheme == "file" && (address.Path == "" || address.Host != "" && address.Host != "localhost"):
		return invalid("a file URL must have a whole path, and no host").WithHint("write it as file:///path/to/repository")
	case address.Scheme != "file" && address.Hostname() == "":
		return invalid("the URL has no host")
	}
	return nil
}

// IsFolder reports whether the source is a folder's files as they stand, and not a commit.
func (s Source) IsFolder() bool {
	_, err := os.Stat(filepath.Join(s.Location, "objects", "pack"))
	isBareRepository := err == nil
	return filepath.IsAbs(s.Location) && s.Ref == "" && s.Commit == "" && !isBareRepository
}

// Public returns the location without a password or token.
func (s Source) Public() string {
	address, err := url.Parse(s.Location)
	if err != nil || address.User == nil {
		return s.Location
	}
	address.User = url.User(address.User.Username())
	if address.Scheme == "https" {
		address.User = nil // The user name may itself be a token.
	}
	return address.String()
}

// Name returns the last part of the source, without .git.
func (s Source) Name() string {
	whole := strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(s.Location)+"/"+s.Path, "/"), "/.git")
	return strings.TrimSuffix(whole[strings.LastIndexAny(whole, "/:")+1:], ".git")
}

var job child.Job[request, response]

// A hostile repository can unpack to any size, so it is read in a child process.
func init() { job = child.Define("git", serve) }

// Fetch returns a source's files. Of the config it uses the proxy, the certificates and the variable with the
// token for an https host.
func Fetch(ctx context.Context, s Source, config abi.Config) (fetched Fetched, err error) {
	if s.IsFolder() {
		fetched.Files, err = s.readFolder()
	} else {
		fetched, err = s.readCommit(ctx, config)
	}
	if err == nil {
		err = pack.CheckPaths(fetched.Files)
	}
	if err != nil {
		return Fetched{}, fmt.Errorf("reading %s: %w", s.Public(), err)
	}
	return fetched, nil
}

func (s Source) readFolder() (pack.Files, error) {
	top, err := filepath.EvalSymlinks(s.Location)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Join(top, s.Path))
	if err != nil {
		return nil, err
	}
	// The folder may be a download, whose author has made the path a link to the user's own files.
	if inside, err := filepath.Rel(top, dir); err != nil || !filepath.IsLocal(inside) {
		return nil, invalid("the path %q is a link that leads outside the source", s.Path)
	}
	return pack.Read(dir)
}

func (s Source) readCommit(ctx context.Context, config abi.Config) (Fetched, error) {
	work := request{Source: s, Proxy: config.Proxy, CAFile: config.CAFile, Environment: map[string]string{}}
	work.Location = s.Public()
	if address, err := url.Parse(s.Location); err == nil && address.Scheme == "https" {
		work.Login = loginFor(address, config)
	}
	for _, name := range []string{
		"HOME", "USER", "USERPROFILE", "SYSTEMROOT", "SSH_AUTH_SOCK", "SSH_KNOWN_HOSTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
	} {
		work.Environment[name] = os.Getenv(name)
	}
	reply, _, err := job.Run(ctx, work, maxTime, abi.Errorf(abi.CodeTimeout, "it took more than %v", maxTime))
	if reply.Message != "" {
		return Fetched{}, &abi.Error{Code: reply.Code, Message: reply.Message, Hint: reply.Hint}
	}
	return reply.Fetched, err
}
