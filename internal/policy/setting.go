package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
)

const maxSettingBytes = 4 << 10

// settingTypes holds what each type of setting takes.
var settingTypes = map[abi.SettingType]struct {
	read func(text string) (value string, isValid bool)
	form string
}{
	abi.SettingString:  {func(text string) (string, bool) { return text, true }, "text"},
	abi.SettingURL:     {readURL, "a whole address with no query, such as https://wiki.example.com"},
	abi.SettingNumber:  {readNumber, "a number, such as 10"},
	abi.SettingBoolean: {readBoolean, "true or false"},
}

func typeOf(setting abi.Setting) abi.SettingType { return cmp.Or(setting.Type, abi.SettingString) }

func readURL(text string) (string, bool) {
	target, err := ParseTarget("", text, "")
	isOneAddress := !strings.ContainsAny(text, "?#*, ")
	return target.Origin() + strings.TrimRight(target.Path, "/"), err == nil && isOneAddress && !mayEscape(target.Path)
}

func readNumber(text string) (string, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return text, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func readBoolean(text string) (string, bool) {
	value, err := strconv.ParseBool(text)
	return strconv.FormatBool(value), err == nil
}

// ReadSetting checks what a user gave for one of a manifest's settings, and returns it as
// the package will read it. Blank text unsets the setting, and gives "".
func ReadSetting(manifest abi.Manifest, name, text string) (string, error) {
	setting, isDeclared := manifest.Settings[name]
	switch {
	case len(manifest.Settings) == 0:
		return "", invalid("it has no settings, so %.80q cannot be set", name).
			WithHint(`a package declares them under "settings" in its ` + ManifestFile)
	case !isDeclared:
		return "", invalid("it has no setting %.80q", name).
			WithHint("%s", spell.Hint(name, slices.Sorted(maps.Keys(manifest.Settings))))
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	if err := checkSettingText(name, text); err != nil {
		return "", err
	}
	of := settingTypes[typeOf(setting)]
	value, isValid := of.read(text)
	if !isValid {
		// The text is not repeated, since a URL may hold a password.
		return "", invalid("the setting %s must be a %s", name, typeOf(setting)).WithHint("give %s", of.form)
	}
	return value, checkFitsRules(manifest, name, value)
}

func checkSettingText(name, text string) error {
	if len(text) > maxSettingBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return invalid("the setting %s must be one line of text, of at most %d KiB", name, maxSettingBytes>>10)
	}
	return nil
}

// defaultOf returns a setting's default as a package reads it, or "" if it has none.
func defaultOf(setting abi.Setting) string {
	of, isKnown := settingTypes[typeOf(setting)]
	if !isKnown || setting.Default == nil || setting.Default == "" {
		return ""
	}
	text := fmt.Sprint(setting.Default)
	if number, isNumber := setting.Default.(float64); isNumber {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	value, isValid := of.read(text)
	if !isValid {
		return ""
	}
	return value
}

// SettingValue returns the value that a user gave a setting, or else its default, or else "".
func SettingValue(declared map[string]abi.Setting, given map[string]string, name string) string {
	return cmp.Or(given[name], defaultOf(declared[name]))
}

// MissingSettings lists the required settings that have no value, in order.
func MissingSettings(declared map[string]abi.Setting, given map[string]string) (names []string) {
	for name, setting := range declared {
		if setting.Required && SettingValue(declared, given, name) == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// SettingsError returns the error for some required settings that have no value.
func SettingsError(packageName string, manifest abi.Manifest, missing []string) *abi.Error {
	described := slices.Clone(missing)
	for i, name := range missing {
		if description := manifest.Settings[name].Description; description != "" {
			described[i] += fmt.Sprintf(" (%.100q)", description)
		}
	}
	return invalid("it needs a value for the setting %s", strings.Join(described, ", and for ")).
		WithRemedies(abi.Remedy{Kind: abi.RemedyGiveSettings, Package: packageName, Names: missing})
}

// checkSettings fails for a manifest whose settings are malformed.
func checkSettings(manifest abi.Manifest) error {
	return checkEach("settings", slices.Sorted(maps.Keys(manifest.Settings)), func(name string) error {
		return firstOf(CheckVariable(name), within(name, checkSetting(manifest, name)))
	})
}

func checkSetting(manifest abi.Manifest, name string) error {
	setting := manifest.Settings[name]
	if _, isKnown := settingTypes[typeOf(setting)]; !isKnown {
		hint := spell.Hint(string(setting.Type), []string{"string", "url", "number", "boolean"})
		return invalid("%.80q is not a type of setting", setting.Type).WithHint("%s\nA key belongs under secrets", hint)
	}
	switch setting.Default.(type) {
	case nil:
		return nil
	case string, float64, bool:
		value := defaultOf(setting)
		if value != "" || setting.Default == "" {
			return firstOf(checkSettingText(name, value), checkFitsRules(manifest, name, value))
		}
	}
	return invalid("its default must be %s", settingTypes[typeOf(setting)].form)
}

// checkGivenSettings fails for a grant's settings that are malformed, or have the name of one of its variables.
func checkGivenSettings(grant abi.Grant) error {
	variables := slices.Concat(VariableNames(grant.Permissions), confidentialKeyNames(grant.Permissions))
	return checkEach("settings", slices.Sorted(maps.Keys(grant.Settings)), func(name string) error {
		if grant.Settings[name] != "" && slices.Contains(variables, name) {
			return invalid("%s is both a setting and a variable", name).
				WithHint("keep it as one of the two: a package can read its settings, so a key is never one")
		}
		return firstOf(CheckVariable(name), checkSettingText(name, grant.Settings[name]))
	})
}

// mergeSettings returns the settings of both. The later wins, and unsets those for which it has "".
func mergeSettings(earlier, later map[string]string) map[string]string {
	merged := overlay(earlier, later)
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "" })
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// ChangedSettings returns what turns one set of settings into another, with "" for each that goes.
func ChangedSettings(before, after map[string]string) map[string]string {
	changed := map[string]string{}
	for name := range overlay(before, after) {
		if before[name] != after[name] {
			changed[name] = after[name]
		}
	}
	return changed
}
