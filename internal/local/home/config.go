package home

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/policy"
)

type object = map[string]jsontext.Value

// configFile is a config as people write it.
type configFile struct {
	Plugins   map[abi.Kind]string `json:"plugins"`
	Variables []struct {
		Name string `json:"name"`
		// Sibyl takes a number or a boolean too.
		Value jsontext.Value `json:"value"`
	} `json:"variables"`
	Engines []string   `json:"engines"`
	LAN     []string   `json:"lan"`
	Limits  abi.Limits `json:"limits"`
	Proxy   string     `json:"proxy"`
	CAFile  string     `json:"caFile"`
	Browser string     `json:"browser"`

	Headers map[string]map[string]string `json:"headers"`
}

// config returns the user's config over Sibyl's, and warnings of keys that look mistyped.
func (h *Home) config() (config abi.Config, warnings []string, err error) {
	if config, err = h.readConfig(h.ConfigPath()); err != nil {
		return config, nil, err
	}
	for _, dir := range h.sibylDirs() {
		fallback, err := h.readConfig(filepath.Join(dir, "config.json"))
		if err != nil {
			return config, nil, err
		}
		for kind, name := range fallback.Plugins {
			// Sibyl writes these by itself, and they need servers that the user may never have set up.
			if !slices.Contains([]string{"builtin-searxng-search", "builtin-crawl4ai-fetch", "builtin-ai-ask"}, name) {
				config.Plugins[kind] = cmp.Or(config.Plugins[kind], name)
			}
		}
		config.Variables = append(fallback.Variables, config.Variables...)
	}
	return config, typos(h.ConfigPath()), nil
}

func (h *Home) readConfig(path string) (abi.Config, error) {
	file := configFile{Plugins: map[abi.Kind]string{}}
	if _, err := readFile(path, configVersion, &file, jsonfile.Lenient); err != nil {
		return abi.Config{}, err
	}
	config := abi.Config{
		Plugins: map[abi.Kind]string{},
		Engines: file.Engines,
		LAN:     file.LAN,
		Limits:  file.Limits,
		Proxy:   file.Proxy,
		CAFile:  h.expand(file.CAFile),
	}
	config.Headers = file.Headers
	maps.Copy(config.Plugins, file.Plugins)
	config.Browser = h.expand(file.Browser)
	if config.CAFile != "" && !filepath.IsAbs(config.CAFile) {
		config.CAFile = filepath.Join(filepath.Dir(path), config.CAFile)
	}
	for _, variable := range file.Variables {
		var value string
		if json.Unmarshal(variable.Value, &value) != nil {
			value = string(variable.Value)
		}
		config.Variables = append(config.Variables, abi.Variable{Name: variable.Name, Value: value})
	}
	if err := policy.CheckConfig(config); err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// typos finds unknown keys that are close to known ones. Others may be another program's.
func typos(path string) (warnings []string) {
	var top, limits object
	if found, err := readFile(path, configVersion, &top, jsonfile.Lenient); !found || err != nil {
		return nil
	}
	_ = json.Unmarshal(top["limits"], &limits) // It may be absent.
	check := func(keys object, known string) {
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if meant := spell.Nearest(key, strings.Fields(known)); meant != "" && meant != key {
				warnings = append(warnings, fmt.Sprintf("%s: the unknown key %q is ignored: did you mean %q?", path, key, meant))
			}
		}
	}
	check(top, "version plugins variables engines lan limits proxy caFile browser headers")
	check(limits, "memoryMiB cpuMs timeoutMs")
	return warnings
}

// Use configures a plugin for a kind.
func (h *Home) Use(ctx context.Context, kind abi.Kind, name string) error {
	return h.editConfig(ctx, func(file object) error {
		plugins := map[abi.Kind]string{}
		if given := file["plugins"]; given.Kind() == '{' {
			if err := jsonfile.Lenient(h.ConfigPath(), given, &plugins); err != nil {
				return err
			}
		}
		plugins[kind] = name
		encoded, err := json.Marshal(plugins, json.Deterministic(true))
		file["plugins"] = encoded
		return err
	})
}

// SetEngines lists the built-in engines in use.
func (h *Home) SetEngines(ctx context.Context, names []string) error {
	return h.editConfig(ctx, func(file object) (err error) {
		file["engines"], err = json.Marshal(names)
		return err
	})
}

func (h *Home) editConfig(ctx context.Context, edit func(object) error) error {
	return h.exclusively(ctx, func() error {
		var read object
		if _, err := readFile(h.ConfigPath(), configVersion, &read, jsonfile.Lenient); err != nil {
			return err
		}
		file := object{"version": fmt.Append(nil, configVersion)}
		maps.Copy(file, read)
		if err := edit(file); err != nil {
			return err
		}
		return writeFile(h.ConfigPath(), file)
	})
}
