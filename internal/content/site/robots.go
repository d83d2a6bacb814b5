package site

import (
	"strconv"
	"strings"
	"time"
)

const (
	// agent is the name that grotto looks for in robots.txt. Its User-Agent starts with it.
	agent = "grotto"
	// maxRobotsBytes is how much of robots.txt is read. RFC 9309 asks for at least 500 KiB.
	maxRobotsBytes = 512 << 10
	// longestDelay keeps a Crawl-delay within what a duration can hold.
	longestDelay = 24 * time.Hour
)

// Robots is what a site's robots.txt says to grotto. The zero value allows everything.
type Robots struct {
	// Delay is its Crawl-delay, or 0.
	Delay time.Duration
	// Sitemaps are URLs, as they were written.
	Sitemaps []string
	rules    []rule
}

type rule struct {
	allows bool
	// parts are the pattern's texts between its stars, and isAnchored says that it ends with $.
	parts      []string
	isAnchored bool
	length     int
}

// ParseRobots reads robots.txt as RFC 9309 does: the groups that name grotto hold, or if there is none, those for *.
func ParseRobots(text string) Robots {
	if len(text) > maxRobotsBytes {
		text = text[:strings.LastIndexAny(text[:maxRobotsBytes], "\r\n")+1]
	}
	var sitemaps []string
	// groups gathers the lines for grotto and for *, and current has those that the lines now being read are for.
	groups, current := map[string]*Robots{}, map[string]*Robots{}
	hasRules := false
	for line := range strings.FieldsFuncSeq(text, func(char rune) bool { return char == '\r' || char == '\n' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.Trim(key, " \t\ufeff")), strings.TrimSpace(value)
		switch key {
		case "sitemap":
			sitemaps = append(sitemaps, value)
		case "user-agent":
			if hasRules {
				clear(current)
				hasRules = false
			}
			if name, _, _ := strings.Cut(strings.ToLower(value), "/"); name == agent || name == "*" {
				if groups[name] == nil {
					groups[name] = new(Robots)
				}
				current[name] = groups[name]
			}
		case "allow", "disallow", "crawl-delay":
			hasRules = true
			for _, group := range current {
				group.add(key, value)
			}
		}
	}
	var robots Robots
	for _, name := range []string{"*", agent} {
		if group := groups[name]; group != nil {
			robots = *group
		}
	}
	robots.Sitemaps = sitemaps
	return robots
}

func (r *Robots) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
			r.Delay = time.Duration(min(seconds, longestDelay.Seconds()) * float64(time.Second))
		}
	} else if value != "" {
		pattern, isAnchored := strings.CutSuffix(normalEscapes(value), "$")
		r.rules = append(r.rules, rule{key == "allow", strings.Split(pattern, "*"), isAnchored, len(value)})
	}
}

// Allows reports whether a page may be requested. The longest rule that matches decides, and Allow wins a tie.
func (r Robots) Allows(a Address) bool {
	location := normalEscapes(a.URL().RequestURI())
	best := rule{allows: true}
	for _, rule := range r.rules {
		outranks := rule.length > best.length || rule.length == best.length && rule.allows
		if outranks && rule.matches(location) {
			best = rule
		}
	}
	return best.allows
}

func (r rule) matches(location string) bool {
	rest, hasStart := strings.CutPrefix(location, r.parts[0])
	if !hasStart {
		return false
	}
	for i, part := range r.parts[1:] {
		if isLast := i == len(r.parts)-2; isLast && r.isAnchored {
			return strings.HasSuffix(rest, part)
		}
		var hasPart bool
		if _, rest, hasPart = strings.Cut(rest, part); !hasPart {
			return false
		}
	}
	return !r.isAnchored || rest == ""
}
