package labelled

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/grotto-run/grotto/internal/testenv"
)

// A Manual is a package of Debian's that holds HTML, whose generator marks the content of each page.
type Manual struct {
	Package string
	// Content is a CSS selector for that content. It is only for scoring.
	Content string
}

// Manuals are those that extraction is scored on.
var Manuals = []Manual{
	{"python3.11-doc", "[role=main]"},
	{"python-django-doc", "#yui-main"},
	{"openjdk-17-doc", "main"},
	{"postgresql-doc-15", "body > div:not(.navheader, .navfooter)"},
	{"nodejs-doc", "#apicontent"},
	{"git-doc", "#content"},
}

// minManualBytes is the size of the smallest page that is scored.
const minManualBytes = 15 << 10

// Dir returns the folder that holds the package's files. It gets the package with apt-get
// the first time, into the folder in GROTTO_TEST_MANUALS or a temporary one.
func (m Manual) Dir() (string, error) {
	dir := filepath.Join(cmp.Or(os.Getenv("GROTTO_TEST_MANUALS"), filepath.Join(testenv.CacheDir(), "manuals")), m.Package)
	if _, err := os.Stat(dir); err != nil {
		return dir, m.unpack(dir)
	}
	return dir, nil
}

// Read returns up to count pages, evenly spread over the manual, but no indexes or listings of source.
func (m Manual) Read(count int) ([]Page, error) {
	dir, err := m.Dir()
	if err != nil {
		return nil, err
	}
	isListing := regexp.MustCompile(`index[^/]*\.html$|/(_modules|index-files|class-use)/|/all[^/]*\.html$|` +
		`(-tree|-use|/contents)\.html$`)
	var paths []string
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".html" {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Size() > minManualBytes && !isListing.MatchString(filepath.ToSlash(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	pages := make([]Page, min(count, len(paths)))
	for i := range pages {
		path := paths[i*len(paths)/len(pages)]
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		pages[i] = Page{Set: m.Package, ID: path, HTML: string(source)}
	}
	return pages, nil
}

// unpack downloads the package and unpacks it as dir, which exists only once that has worked.
func (m Manual) unpack(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	command := exec.Command("sh", "-c", `apt-get download "$0" && dpkg -x ./*.deb files`, m.Package)
	command.Dir = work
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("getting %s, which needs Debian 12: %w\n%sor unpack it as %s", m.Package, err, output, dir)
	}
	return os.Rename(filepath.Join(work, "files"), dir)
}
