package account

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/runtime"
)

// uploadPatience is how long an upload waits for its turn.
const uploadPatience = 10 * time.Second

// Upload loads the package in a .tar.gz with no permissions, and then stores it with no grant.
func (t *Turn) Upload(ctx context.Context, name string, body io.Reader) (p Package, err error) {
	err = t.change(func(owner *tenant, s *store.Store) error {
		if err := pack.CheckName(name); err != nil {
			return err
		} else if !owner.uploading.take(ctx, uploadPatience) {
			return tooMany(time.Second, "the upload waited %v for others of this tenant", uploadPatience)
		}
		defer owner.uploading.give()
		archive, files, err := t.receive(ctx, owner.all.unpacking, body)
		if err != nil {
			return err
		}
		var size int
		for path, data := range files {
			size += len(path) + len(data)
		}
		// The files are copied for the bundler, and the archive for the database.
		release, err := owner.Reserve(2 * (size + len(archive)))
		if err != nil {
			return err
		}
		defer release()
		if p.PackageInfo, err = t.try(ctx, owner, name, files); err != nil {
			return err
		}
		return s.PutPackage(ctx, owner.id, store.Package{Name: name, Hash: p.Hash, Size: int64(max(size, len(archive)))}, archive)
	})
	return p, err
}

// receive keeps a body on disk until all of it has come, so that a slow client holds no memory and no slot.
func (t *Turn) receive(ctx context.Context, unpacking slots, body io.Reader) (archive []byte, files pack.Files, err error) {
	spool, err := os.CreateTemp("", "grotto-upload-*")
	if err != nil {
		return nil, nil, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	if _, err := io.Copy(spool, body); err != nil {
		return nil, nil, err
	} else if !unpacking.take(ctx, uploadPatience) {
		return nil, nil, abi.Errorf(abi.CodeOverloaded, "too many uploads are being unpacked").WithHint("try again")
	}
	defer unpacking.give()
	defer t.onTheClock()()
	if archive, err = os.ReadFile(spool.Name()); err != nil {
		return nil, nil, err
	}
	files, err = pack.Unpack(bytes.NewReader(archive))
	return archive, files, err
}

// try loads files as a package, and fails if that could never have a plugin.
func (t *Turn) try(ctx context.Context, owner *tenant, name string, files pack.Files) (runtime.PackageInfo, error) {
	options := owner.options(store.Contents{})
	options.Packages = []runtime.Package{{
		Name: name, Hash: pack.Hash(files), Hint: grantRequest(name),
		Open: func(context.Context) (map[string][]byte, error) { return files, nil },
	}}
	engine, err := runtime.New(options)
	if err != nil {
		return runtime.PackageInfo{}, err
	}
	defer engine.Close()
	defer t.onTheClock()()
	infos, err := engine.Validate(ctx, abi.Limits{})
	if err != nil {
		return runtime.PackageInfo{}, err
	}
	info := infos[0]
	if _, err := grant.Asked(info); err != nil {
		return info, err
	}
	for _, problem := range info.Problems {
		if len(info.Plugins) == 0 && !grant.LacksVariables(problem) {
			refusal := abi.AsError(fmt.Errorf("package %q cannot be used: %w", name, problem))
			if refusal.Code == abi.CodeTimeout || refusal.Code == abi.CodePermissionDenied {
				refusal.Code = abi.CodeInvalidPlugin
			}
			return info, refusal
		}
	}
	return info, nil
}
