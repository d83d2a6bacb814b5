package schema

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/meter"
)

const (
	// Work is counted in units of about the time to read a byte.
	stepCost     = 200
	costPerCheck = 100_000
	// maxNesting bounds the subschemas that are being checked at one time.
	maxNesting = 16 * MaxDepth
)

// A Mismatch says where a value does not fit a schema, and how.
type Mismatch struct {
	// path holds the names and indexes that lead to the place, innermost first.
	path []any
	// The text is made only when it is asked for, since most mismatches are those of a branch not taken.
	format string
	args   []any
	// isWrongType says that the value is not even of the subschema's type.
	isWrongType bool
}

// Error returns a text such as: items[2].price must be at least 0.
func (m *Mismatch) Error() string {
	var place strings.Builder
	for _, step := range slices.Backward(m.path) {
		if index, isIndex := step.(int); isIndex {
			fmt.Fprintf(&place, "[%d]", index)
		} else {
			fmt.Fprintf(&place, ".%.80s", step)
		}
	}
	subject := "it"
	if len(m.path) > 0 {
		subject = strconv.Quote(strings.TrimPrefix(place.String(), "."))
	}
	quoted := make([]any, len(m.args))
	for i, arg := range m.args {
		quoted[i] = quote(arg)
	}
	return subject + " " + fmt.Sprintf(m.format, quoted...)
}

// mismatch makes one. Each argument is shown as JSON, by a %s.
func mismatch(format string, args ...any) *Mismatch { return &Mismatch{format: format, args: args} }

// at returns a mismatch, which may be nil, as one of a member of an object or an array.
func (m *Mismatch) at(step any) *Mismatch {
	if m != nil {
		m.path = append(m.path, step)
	}
	return m
}

// Check returns a [*Mismatch] if a decoded JSON value does not fit. Any other error says that the check was stopped.
func (s *Schema) Check(payer meter.Meter, value any) error {
	c := &checker{schema: s, payer: payer}
	found := c.check(s.root, value)
	if c.stopped != nil || found == nil {
		return c.stopped
	}
	return found
}

// A checker is one check in progress. Once it is stopped, its answers mean nothing.
type checker struct {
	schema  *Schema
	payer   meter.Meter
	unpaid  int
	nesting int
	stopped error
}

// keywords are the members of one subschema.
type keywords = map[string]any

// spend counts work, and reports whether the check may go on.
func (c *checker) spend(cost int) bool {
	c.unpaid += cost
	if c.unpaid > costPerCheck && c.stopped == nil {
		c.unpaid, c.stopped = 0, c.payer.Check()
	}
	return c.stopped == nil
}

// check returns nil if a value fits a subschema. Everything fits one that is absent.
func (c *checker) check(schema, value any) *Mismatch {
	c.nesting++
	defer func() { c.nesting-- }()
	if c.nesting > maxNesting {
		c.stopped = abi.Errorf(abi.CodeInvalidPlugin, "its schema refers to itself without end")
	}
	if !c.spend(stepCost) || schema == false {
		return mismatch("is not allowed")
	}
	k, hasKeywords := schema.(keywords)
	if !hasKeywords {
		return nil
	}
	found := c.checkIdentity(k, value)
	if found != nil {
		return found
	}
	switch value := value.(type) {
	case float64:
		found = checkNumber(k, value)
	case string:
		found = c.checkString(k, value)
	case []any:
		found = c.checkArray(k, value)
	case map[string]any:
		found = c.checkObject(k, value)
	}
	if found != nil {
		return found
	}
	return c.checkCombinations(k, value)
}

func (c *checker) checkIdentity(k keywords, value any) *Mismatch {
	if types, has := k["type"]; has && !hasType(value, asList(types)) {
		found := mismatch("must be of type %s, not %s", types, typeOf(value))
		found.isWrongType = true
		return found
	}
	isIt := func(allowed any) bool { return c.spend(stepCost) && reflect.DeepEqual(allowed, value) }
	if allowed, has := k["const"]; has && !isIt(allowed) {
		return mismatch("must be %s", allowed)
	}
	if allowed, has := k["enum"].([]any); has && !slices.ContainsFunc(allowed, isIt) {
		return mismatch("must be one of %s", allowed)
	}
	return nil
}

func hasType(value any, types []any) bool {
	number, isNumber := value.(float64)
	isInteger := isNumber && number == math.Trunc(number)
	return slices.Contains(types, any(typeOf(value))) || isInteger && slices.Contains(types, "integer")
}

func checkNumber(k keywords, number float64) *Mismatch {
	if bound, has := k["minimum"].(float64); has && number < bound {
		return mismatch("must be at least %s", bound)
	}
	if bound, has := k["maximum"].(float64); has && number > bound {
		return mismatch("must be at most %s", bound)
	}
	if bound, has := k["exclusiveMinimum"].(float64); has && number <= bound {
		return mismatch("must be more than %s", bound)
	}
	if bound, has := k["exclusiveMaximum"].(float64); has && number >= bound {
		return mismatch("must be less than %s", bound)
	}
	if unit, has := k["multipleOf"].(float64); has && !new(big.Rat).Quo(asDecimal(number), asDecimal(unit)).IsInt() {
		return mismatch("must be a multiple of %s", unit)
	}
	return nil
}

// asDecimal returns a number as it was written, so that 19.99 is a multiple of 0.01.
func asDecimal(number float64) *big.Rat {
	decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'g', -1, 64))
	return decimal
}

// checkCount applies a pair of keywords such as minItems and maxItems, given what follows their min and max.
func checkCount(k keywords, suffix string, count int, things string) *Mismatch {
	if bound, has := k["min"+suffix].(float64); has && float64(count) < bound {
		return mismatch("has too few "+things+": the least is %s", bound)
	}
	if bound, has := k["max"+suffix].(float64); has && float64(count) > bound {
		return mismatch("has too many "+things+": the most is %s", bound)
	}
	return nil
}

func (c *checker) checkString(k keywords, text string) *Mismatch {
	c.spend(len(text))
	if found := checkCount(k, "Length", utf8.RuneCountInString(text), "characters"); found != nil {
		return found
	}
	if source, has := k["pattern"].(string); has && !c.matches(source, text) {
		return mismatch("must match the pattern %s", source)
	}
	return nil
}

func (c *checker) checkArray(k keywords, items []any) *Mismatch {
	prefix, _ := k["prefixItems"].([]any)
	rest := k["items"]
	if tuple, isDraft7 := rest.([]any); isDraft7 {
		prefix, rest = tuple, k["additionalItems"]
	}
	for i, item := range items {
		schema := rest
		if i < len(prefix) {
			schema = prefix[i]
		}
		if found := c.check(schema, item); found != nil {
			return found.at(i)
		}
	}
	if found := c.checkContains(k, items); found != nil {
		return found
	}
	if k["uniqueItems"] == true {
		isSeen := map[string]bool{}
		for i, item := range items {
			text := canonical(item)
			if !c.spend(stepCost+len(text)) || isSeen[text] {
				return mismatch("repeats an earlier item").at(i)
			}
			isSeen[text] = true
		}
	}
	return checkCount(k, "Items", len(items), "items")
}

func (c *checker) checkContains(k keywords, items []any) *Mismatch {
	if k["contains"] == nil {
		return nil
	}
	count := 0
	for _, item := range items {
		if c.check(k["contains"], item) == nil {
			count++
		}
	}
	if count == 0 && k["minContains"] == nil {
		return mismatch("must have an item that fits %s", k["contains"])
	}
	return checkCount(k, "Contains", count, "items of the kind that it must contain")
}

func (c *checker) checkObject(k keywords, members map[string]any) *Mismatch {
	if found := c.checkRequired(k["required"], members); found != nil {
		return found
	}
	for _, name := range sortedKeys(members) {
		if found := c.checkMember(k, name, members[name]); found != nil {
			return found.at(name)
		}
	}
	for _, keyword := range []string{"dependentRequired", "dependentSchemas", "dependencies"} {
		// Each is a list of names or a schema, and each of the two checks passes over the other form.
		dependents, _ := k[keyword].(map[string]any)
		for name, dependent := range dependents {
			if _, isPresent := members[name]; !isPresent {
				continue
			}
			if found := c.checkRequired(dependent, members); found != nil {
				return found
			}
			if found := c.check(dependent, members); found != nil {
				return found
			}
		}
	}
	return checkCount(k, "Properties", len(members), "fields")
}

func (c *checker) checkRequired(required any, members map[string]any) *Mismatch {
	names, _ := required.([]any)
	c.spend(len(names) * stepCost)
	for _, name := range names {
		if _, isPresent := members[name.(string)]; !isPresent {
			return mismatch("is missing").at(name)
		}
	}
	return nil
}

func (c *checker) checkMember(k keywords, name string, value any) *Mismatch {
	if c.check(k["propertyNames"], name) != nil {
		return mismatch("is not a name that a field may have")
	}
	properties, _ := k["properties"].(map[string]any)
	schema, isKnown := properties[name]
	if found := c.check(schema, value); found != nil {
		return found
	}
	byPattern, _ := k["patternProperties"].(map[string]any)
	for source, schema := range byPattern {
		if !c.matches(source, name) {
			continue
		}
		isKnown = true
		if found := c.check(schema, value); found != nil {
			return found
		}
	}
	switch {
	case isKnown:
		return nil
	case k["additionalProperties"] == false && len(properties) > 0:
		c.spend(len(properties) * stepCost)
		return mismatch("is not one of the fields %s", sortedKeys(properties))
	}
	return c.check(k["additionalProperties"], value)
}

func (c *checker) checkCombinations(k keywords, value any) *Mismatch {
	all, _ := k["allOf"].([]any)
	all = slices.Clip(all)
	if reference, has := k["$ref"].(string); has {
		all = append(all, c.schema.targets[reference])
	}
	if condition, has := k["if"]; has && c.check(condition, value) == nil {
		all = append(all, k["then"])
	} else if has {
		all = append(all, k["else"])
	}
	for _, schema := range all {
		if found := c.check(schema, value); found != nil {
			return found
		}
	}
	if forbidden, has := k["not"]; has && c.check(forbidden, value) == nil {
		return mismatch("must not fit %s", forbidden)
	}
	if choices, has := k["anyOf"].([]any); has {
		if fits, nearest := c.countFits(choices, value, 1); fits == 0 {
			return nearest
		}
	}
	if choices, has := k["oneOf"].([]any); has {
		switch fits, nearest := c.countFits(choices, value, 2); fits {
		case 0:
			return nearest
		case 2:
			return mismatch("fits more than one of %s", choices)
		}
	}
	return nil
}

// countFits counts the choices that a value fits, up to enough. It also returns the mismatch to report
// if there are none: that of the only choice of the value's type, or else one that lists the choices.
func (c *checker) countFits(choices []any, value any, enough int) (fits int, nearest *Mismatch) {
	candidates := 0
	for _, choice := range choices {
		found := c.check(choice, value)
		switch {
		case found == nil:
			fits++
		case !found.isWrongType || len(found.path) > 0:
			nearest = found
			candidates++
		}
		if fits == enough {
			break
		}
	}
	if candidates != 1 {
		nearest = mismatch("fits none of %s", choices)
	}
	return fits, nearest
}
