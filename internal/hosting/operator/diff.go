package operator

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
)

const (
	// maxComparedBytes bounds the two versions of one file together.
	maxComparedBytes = 2 << 20
	// maxDiffBytes bounds the diffs of one review together.
	maxDiffBytes = 2 << 20
)

// A FileChange is how one file differs between two versions.
type FileChange struct {
	Path   string `json:"path"`
	Status string `json:"status" jsonschema:"added, removed or changed"`
	Size   int    `json:"size" jsonschema:"Its bytes in the new version"`
	Diff   string `json:"diff,omitzero" jsonschema:"The hunks of a unified diff"`
	// NotShown is never empty where a file's content differs and Diff is empty.
	NotShown string `json:"not_shown,omitzero" jsonschema:"Why there is no diff: binary or too_large. The archive has it"`
}

// compareFiles compares an upload with the version in use, which may be nil.
func (o *Operator) compareFiles(
	ctx context.Context, tenant string, inUse *store.Package, upload store.Package,
) ([]FileChange, error) {
	after, err := o.files(ctx, tenant, upload)
	if err != nil || inUse == nil {
		return compare(nil, after), err
	}
	before, err := o.files(ctx, tenant, *inUse)
	return compare(before, after), err
}

func (o *Operator) files(ctx context.Context, tenant string, p store.Package) (pack.Files, error) {
	archive, err := o.store.Archive(ctx, tenant, p)
	if err != nil {
		return nil, err
	}
	return pack.Unpack(bytes.NewReader(archive))
}

// compare lists the files that differ, in order of path.
func compare(before, after pack.Files) []FileChange {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	changes, room := []FileChange{}, maxDiffBytes
	for _, path := range slices.Compact(paths) {
		old, wasThere := before[path]
		current, isThere := after[path]
		change := FileChange{Path: path, Status: "changed", Size: len(current)}
		switch {
		case !wasThere:
			change.Status = "added"
		case !isThere:
			change.Status = "removed"
		case bytes.Equal(old, current):
			continue
		}

		switch {
		case !isText(old) || !isText(current):
			change.NotShown = "binary"
		case len(old)+len(current) > maxComparedBytes:
			change.NotShown = "too_large"
		default:
			if text := hunks(old, current); len(text) <= room {
				change.Diff = string(text)
				room -= len(text)
			} else {
				change.NotShown = "too_large"
			}
		}
		changes = append(changes, change)
	}
	return changes
}

func isText(data []byte) bool { return utf8.Valid(data) && !bytes.Contains(data, []byte{0}) }

// hunks returns a unified diff without the lines that name the files.
func hunks(old, current []byte) []byte {
	whole := diff.Diff("old", old, "new", current)
	return whole[max(0, bytes.Index(whole, []byte("@@"))):]
}
