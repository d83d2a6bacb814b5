package policy

import (
	"errors"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
)

// ManifestFile is the name of a package's manifest.
const ManifestFile = "grotto.json"

// ErrBadManifest matches every error of [ParseManifest], under [errors.Is].
var ErrBadManifest = errors.New("the manifest is malformed")

// ParseManifest reads a manifest strictly.
func ParseManifest(data []byte) (abi.Manifest, error) {
	var manifest abi.Manifest
	err := jsonfile.Strict(ManifestFile, data, &manifest)
	if err == nil {
		err = within(ManifestFile, checkManifest(manifest))
	}
	if err != nil {
		failure := abi.AsError(err)
		failure.Err = errors.Join(err, ErrBadManifest)
		return abi.Manifest{}, failure
	}
	return manifest, nil
}

func checkManifest(manifest abi.Manifest) error {
	if input := manifest.AskInput; input != "" && input != "url" && input != "content" {
		return invalid(`askInput must be "url" or "content", not %.80q`, input)
	}
	if err := firstOf(checkTemplates(manifest), checkSettings(manifest)); err != nil {
		return err
	}
	return CheckGrant(AskedAtMost(manifest, abi.Grant{}))
}
