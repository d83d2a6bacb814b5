package source

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestParseRefuses(t *testing.T) {
	for location, want := range map[string]string{
		"--upload-pack=x":                     "dash",
		"ssh://-oProxyCommand=x/repo":         "dash",
		"git@example.com:--upload-pack=x":     "dash",
		"ext::sh -c x":                        "not installed over",
		"http://example.com/repo":             "not installed over",
		"file://repo":                         "whole path",
		"file://elsewhere/repo":               "no host",
		"https:///repo":                       "no host",
		"https://example.com/repo?token=hush": "after a ?",
		"https://example.com/repo#v1":         "after a ?",
	} {
		_, err := Parse(location, "", "")
		testenv.Fails(t, err, abi.CodeInvalidInput, want)
		testenv.Lacks(t, err.Error(), "hush")
	}
}

// go-git takes this location for a folder, and would run git on it.
func TestNoLocationRunsGit(t *testing.T) {
	from, err := Parse(`git@example.com:\repo`, "", "")
	testenv.OK(t, err)
	_, err = Fetch(t.Context(), from, abi.Config{})
	testenv.Fails(t, err, abi.CodeInvalidInput, "not a git URL")
}

func TestEachHostHasItsOwnTokenVariable(t *testing.T) {
	for host, want := range map[string]string{
		"GitHub.com":        "GROTTO_GIT_TOKEN_GITHUB_COM",
		"git.corp.test:443": "GROTTO_GIT_TOKEN_GIT_CORP_TEST",
		"git-corp.test":     "GROTTO_GIT_TOKEN_GIT__CORP_TEST",
		"git.corp.test:444": "GROTTO_GIT_TOKEN_GIT_CORP_TEST_444",
		"git_corp.test":     "",
		"git..corp.test":    "",
		"gıthub.com":        "",
		"[::1]":             "",
	} {
		testenv.Equal(t, tokenVariable(&url.URL{Host: host}), want)
	}
}

func TestPathMayNotLeaveAFolderByALink(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "plugin")); err != nil {
		t.Skipf("this system makes no links: %v", err)
	}
	_, err := Fetch(t.Context(), Source{Location: dir, Path: "plugin"}, abi.Config{})
	testenv.Fails(t, err, abi.CodeInvalidInput, "leads outside")
}

// git would not write these trees, so they are made byte by byte.
func TestMalformedTreesAreRefused(t *testing.T) {
	for _, c := range []struct {
		names []string
		want  string
	}{
		{[]string{"main.js", "main.js"}, "two entries"},
		{[]string{".."}, "not a plain one"},
		{[]string{"a/b"}, "not a plain one"},
	} {
		storage := memory.NewStorage()
		store := func(kind plumbing.ObjectType, content string) plumbing.Hash {
			stored := new(plumbing.MemoryObject)
			stored.SetType(kind)
			_, err := stored.Write([]byte(content))
			testenv.OK(t, err)
			hash, err := storage.SetEncodedObject(stored)
			testenv.OK(t, err)
			return hash
		}
		blob, entries := store(plumbing.BlobObject, "text"), ""
		for _, name := range c.names {
			entries += "100644 " + name + "\x00" + string(blob[:])
		}
		tree, err := object.GetTree(storage, store(plumbing.TreeObject, entries))
		testenv.OK(t, err)
		_, err = readTree(tree)
		testenv.Fails(t, err, abi.CodeInvalidInput, c.want)
	}
}
