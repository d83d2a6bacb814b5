package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
)

// Asked returns the grant that a manifest asks for when no setting has been given.
func Asked(manifest abi.Manifest) abi.Grant { return AskedWith(manifest, abi.Grant{}) }

// AskedWith returns the grant that a manifest asks for, with the settings of a grant filled in.
// Whatever needs a setting that has no value is left out.
//
// A rule for a URL that the user gave is a lan rule if its host looks private, or if the grant's
// lan lists that host. A default is the author's word, and never makes a lan rule.
func AskedWith(manifest abi.Manifest, held abi.Grant) abi.Grant {
	asked := abi.Grant{Permissions: manifest.Permissions, Limits: manifest.Limits, Match: manifest.Match}
	if len(manifest.Settings) == 0 {
		return asked
	}
	e := &expansion{declared: manifest.Settings, given: map[string]string{}, network: NetworkOf(held.Permissions)}
	for name, text := range held.Settings {
		// A value that an earlier manifest took may not suit this one.
		if value, err := ReadSetting(manifest, name, text); err == nil && value != "" {
			e.given[name] = value
		}
	}
	asked.Settings = mergeSettings(nil, e.given)
	return e.grant(asked)
}

// Configure is [AskedWith] once some values, as a user typed them, replace those of a grant's settings.
// It fails for a value that is mistyped, and for a required setting that would have none.
func Configure(packageName string, manifest abi.Manifest, held abi.Grant, values map[string]string) (abi.Grant, error) {
	stillDeclared := overlay(held.Settings, nil)
	maps.DeleteFunc(stillDeclared, func(name, _ string) bool {
		_, isDeclared := manifest.Settings[name]
		return !isDeclared
	})
	held.Settings = overlay(stillDeclared, values)
	for _, name := range slices.Sorted(maps.Keys(held.Settings)) {
		if _, err := ReadSetting(manifest, name, held.Settings[name]); err != nil {
			return abi.Grant{}, err
		}
	}
	asked := AskedWith(manifest, held)
	if missing := MissingSettings(manifest.Settings, asked.Settings); len(missing) > 0 {
		return abi.Grant{}, SettingsError(packageName, manifest, missing)
	}
	return asked, CheckGrant(asked)
}

// An expansion fills settings into the rules of one manifest.
type expansion struct {
	declared map[string]abi.Setting
	given    map[string]string
	// network says which hosts are already known to be private.
	network Network
	// lan gathers the rules that are for private hosts.
	lan []string
}

func (e *expansion) grant(asked abi.Grant) abi.Grant {
	templates, p := asked.Permissions, &asked.Permissions
	e.lan = e.fillEach(templates.LAN)
	p.Net = nil
	for _, template := range templates.Net {
		if rule := e.rule(template); rule != "" && !slices.Contains(e.lan, rule) {
			p.Net = union(p.Net, []string{rule})
		}
	}
	p.Secrets = map[string]abi.Secret{}
	for _, name := range slices.Sorted(maps.Keys(templates.Secrets)) {
		if places := e.places(templates.Secrets[name]); len(places) > 0 {
			p.Secrets[name] = abi.SecretAt(places...)
		}
	}
	p.Credentials = map[string]abi.Credential{}
	for _, name := range slices.Sorted(maps.Keys(templates.Credentials)) {
		if credential, isWhole := e.credential(templates.Credentials[name]); isWhole {
			p.Credentials[name] = credential
		}
	}
	p.LAN = e.lan
	asked.Match = e.match(asked.Match)
	return asked
}

func (e *expansion) places(secret abi.Secret) (places []abi.Secret) {
	for _, place := range secret.Places() {
		place.Host = e.rule(place.Host)
		if place.Host != "" {
			places = append(places, place)
		}
	}
	return places
}

// credential fills in a credential, and reports whether each setting that it uses has a value.
func (e *expansion) credential(template abi.Credential) (_ abi.Credential, isWhole bool) {
	filled := template
	filled.Scopes = slices.Clone(template.Scopes)
	for _, text := range textsOf(&filled) {
		wasSet := *text != ""
		*text = e.fill(*text)
		if wasSet && *text == "" {
			return filled, false
		}
	}
	e.rule(template.Host)
	if template.TokenURL != "" {
		endpoint, _, _ := strings.Cut(template.TokenURL, "?")
		e.rule("POST " + endpoint)
	}
	return filled, true
}

// textsOf points to each field of a credential that may hold a setting.
func textsOf(c *abi.Credential) []*string {
	texts := []*string{&c.Host, &c.TokenURL, &c.AuthURL, &c.Audience, &c.Region, &c.Service}
	for i := range c.Scopes {
		texts = append(texts, &c.Scopes[i])
	}
	return texts
}

// match fills in host patterns, in which a URL stands for its host.
func (e *expansion) match(templates []string) (hosts []string) {
	for _, template := range templates {
		host := e.fill(template)
		if target, err := ParseTarget("", host, ""); err == nil && host != template {
			host = target.Authority()
		}
		if host != "" {
			hosts = append(hosts, host)
		}
	}
	if len(templates) > 0 && len(hosts) == 0 {
		// No patterns would mean every page, so one stands in that no host has.
		return []string{"unset.invalid"}
	}
	return hosts
}

// rule fills in a rule, and notes it under lan if it is for a private URL of the user's.
func (e *expansion) rule(template string) string {
	text := e.fill(template)
	for _, ref := range referencesIn(template) {
		target, err := ParseTarget("", e.given[ref.name], "")
		isUsersURL := text != "" && err == nil && e.declared[ref.name].Type == abi.SettingURL
		if isUsersURL && (GuessReach(target.Host) == Private || e.network.ListsHost(target)) {
			e.lan = union(e.lan, []string{text})
		}
	}
	return text
}

func (e *expansion) fillEach(templates []string) (texts []string) {
	for _, template := range templates {
		if text := e.fill(template); text != "" {
			texts = union(texts, []string{text})
		}
	}
	return texts
}

// fill puts in each setting's value, and returns "" if one has none.
func (e *expansion) fill(template string) string {
	var filled strings.Builder
	done := 0
	for _, ref := range referencesIn(template) {
		value := SettingValue(e.declared, e.given, ref.name)
		if value == "" {
			return ""
		}
		filled.WriteString(template[done:ref.start] + value)
		done = ref.end
	}
	return filled.String() + template[done:]
}

// A reference is one ${NAME} in a template.
type reference struct {
	name       string
	start, end int
}

func referencesIn(template string) (all []reference) {
	for from := 0; ; {
		before, rest, _ := strings.Cut(template[from:], "${")
		name, _, isClosed := strings.Cut(rest, "}")
		if !isClosed {
			return all
		}
		start := from + len(before)
		from = start + len("${"+name+"}")
		all = append(all, reference{name, start, from})
	}
}

// templatesOf lists all the text of a manifest that may hold a setting.
func templatesOf(manifest abi.Manifest) []string {
	p := manifest.Permissions
	templates := slices.Concat(p.Net, p.LAN, manifest.Match, secretHosts(p))
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		credential := p.Credentials[name]
		for _, text := range textsOf(&credential) {
			templates = append(templates, *text)
		}
	}
	return templates
}

// checkTemplates fails for a ${NAME} that is no setting, or a URL in the middle of a rule.
func checkTemplates(manifest abi.Manifest) error {
	const maxTemplates, maxReferences = 8 * maxEntries, 8
	templates := templatesOf(manifest)
	if len(templates) > maxTemplates {
		return invalid("it has more than %d entries that name a host", maxTemplates)
	}
	for _, template := range templates {
		references := referencesIn(template)
		if len(references) > maxReferences {
			return invalid("%.200q uses more than %d settings", template, maxReferences)
		}
		for _, ref := range references {
			setting, isDeclared := manifest.Settings[ref.name]
			before, after := template[:ref.start], template[ref.end:]
			isWholeHost := (before == "" || strings.HasSuffix(before, " ")) && (after == "" || after[0] == '/')
			switch {
			case len(manifest.Settings) == 0:
				return invalid("%.200q uses a setting, and there are none", template).
					WithHint(`declare %.80q under "settings"`, ref.name)
			case !isDeclared:
				return invalid("%.200q uses %.80q, which is not under settings", template, ref.name).
					WithHint("%s", spell.Hint(ref.name, slices.Sorted(maps.Keys(manifest.Settings))))
			case setting.Type == abi.SettingURL && !isWholeHost:
				return invalid("in %.200q, the url %s must stand for the whole scheme and host", template, ref.name).
					WithHint("write it as ${%s}/path, with or without a method before it", ref.name)
			}
		}
	}
	return nil
}

// checkFitsRules fails for a value that would do more in a rule than fill its own place there.
func checkFitsRules(manifest abi.Manifest, name, value string) error {
	if manifest.Settings[name].Type == abi.SettingURL || value == "" {
		return nil
	}
	for _, template := range templatesOf(manifest) {
		for _, ref := range referencesIn(template) {
			before := strings.Replace(template[:ref.start], "://", "", 1)
			if ref.name == name && !fitsRule(value, strings.Contains(before, "/")) {
				return invalid("the setting %s goes into the rule %.200q, and its value does not fit there", name, template).
					WithHint("give a plain name, of letters, digits, dots, - and _")
			}
		}
	}
	return nil
}

func fitsRule(value string, isInPath bool) bool {
	marks := "-_.:"
	if isInPath {
		marks += "~/"
	}
	isUnfit := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune(marks, char)
	}
	leavesFolder := func(segment string) bool { return strings.Trim(segment, ".") == "" }
	return !strings.ContainsFunc(value, isUnfit) && !slices.ContainsFunc(strings.Split(value, "/"), leavesFolder)
}

// AskedAtMost is [AskedWith], but leaves nothing out: a setting that has no value gets a sample that is made from its name.
// It is for checking and comparing manifests, and is never granted.
func AskedAtMost(manifest abi.Manifest, held abi.Grant) abi.Grant {
	held.Settings = overlay(held.Settings, nil)
	for name, setting := range manifest.Settings {
		if SettingValue(manifest.Settings, held.Settings, name) == "" {
			word := "your-" + strings.ToLower(strings.ReplaceAll(name, "_", "-"))
			samples := map[abi.SettingType]string{abi.SettingString: word, abi.SettingURL: "https://" + word + ".example"}
			held.Settings[name] = cmp.Or(samples[typeOf(setting)], "1")
		}
	}
	return AskedWith(manifest, held)
}
