package home

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/policy"
)

// SystemPolicy returns the path of the administrator's policy. No variable can move it.
func SystemPolicy() string {
	switch goruntime.GOOS {
	case "darwin":
		return "/Library/Application Support/grotto/policy.json"
	case "windows":
		return `C:\ProgramData\grotto\policy.json`
	}
	return "/etc/grotto/policy.json"
}

// ReadPolicies reads the system's policy, if there is one, and then each of paths.
func ReadPolicies(paths []string) (policies []abi.Policy, err error) {
	for i, path := range append([]string{SystemPolicy()}, paths...) {
		data, err := jsonfile.Read(path)
		isSystems := i == 0
		switch {
		case err != nil:
			return nil, abi.Errorf(abi.CodeInvalidInput, "the policy cannot be read: %w", err)
		case data == nil && isSystems:
			continue
		case data == nil:
			return nil, abi.Errorf(abi.CodeNotFound, "there is no policy file %s", path)
		}
		var read abi.Policy
		if err := jsonfile.Strict(path, data, &read); err != nil {
			return nil, err
		}
		if err := policy.CheckPolicy(read); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if read.Lock != "" && !filepath.IsAbs(read.Lock) {
			read.Lock = filepath.Join(filepath.Dir(path), read.Lock)
		}
		policies = append(policies, read)
	}
	return policies, nil
}
