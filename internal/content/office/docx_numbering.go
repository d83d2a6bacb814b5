package office

import (
	"strconv"
	"strings"
)

// maxLabelBytes bounds the pattern of a list's labels.
const maxLabelBytes = 100

// numbering works out the numbers of lists and headings, which a file does not store.
type numbering struct{ lists map[string]*wordList }

// A wordList is one use of a definition. Those that share a definition count on from each other.
type wordList struct {
	levels [maxListLevel + 1]listLevel
	counts *[maxListLevel + 1]int
}

type listLevel struct {
	// kind is a numFmt such as "decimal", and pattern is a label such as "%1.%2".
	kind, pattern string
	start         int
	// restarts is set until the first item of a list that overrides the start.
	restarts bool
}

// A listMark is what stands before an item. Only a label that is as Markdown's, such as "3.", has a number too.
type listMark struct {
	label  string
	number int
	// isBlank is set for a paragraph that is indented as an item but has no mark.
	isBlank bool
}

// notStarted is the count of a level before its first item.
const notStarted = -1

func readNumbering(root *element) *numbering {
	definitions := map[string]wordList{}
	for e := range root.named("abstractNum") {
		list := wordList{counts: new([maxListLevel + 1]int)}
		for level := range list.counts {
			list.counts[level] = notStarted
		}
		for level := range e.named("lvl") {
			list.define(level)
		}
		definitions[e.attr("abstractNumId")] = list
	}
	n := &numbering{lists: map[string]*wordList{}}
	for e := range root.named("num") {
		list, ok := definitions[e.child("abstractNumId").attr("val")]
		if !ok {
			continue
		}
		for override := range e.named("lvlOverride") {
			list.define(override.child("lvl"))
			index, start := override.number("ilvl", -1), override.child("startOverride").number("val", -1)
			if 0 <= index && index <= maxListLevel && start >= 0 {
				list.levels[index].start, list.levels[index].restarts = start, true
			}
		}
		n.lists[e.attr("numId")] = &list
	}
	return n
}

func (l *wordList) define(e *element) {
	index, pattern := e.number("ilvl", -1), e.child("lvlText").attr("val")
	if 0 <= index && index <= maxListLevel && len(pattern) <= maxLabelBytes {
		start := max(0, e.child("start").number("val", 1))
		l.levels[index] = listLevel{kind: e.child("numFmt").attr("val"), pattern: pattern, start: start}
	}
}

// next counts an item, and reports whether there is such a list.
func (n *numbering) next(id string, depth int) (listMark, bool) {
	list := n.lists[id]
	if list == nil {
		return listMark{}, false
	}
	level := &list.levels[depth]
	if list.counts[depth] == notStarted || level.restarts {
		list.counts[depth], level.restarts = level.start, false
	} else {
		list.counts[depth]++
	}
	for deeper := depth + 1; deeper <= maxListLevel; deeper++ {
		list.counts[deeper] = notStarted
	}
	if level.kind == "bullet" || level.kind == "" || level.pattern == "" {
		return listMark{isBlank: level.kind != "" && strings.TrimSpace(level.pattern) == ""}, true
	}
	mark := listMark{label: level.pattern}
	for i, outer := range list.levels[:depth+1] {
		if list.counts[i] == notStarted {
			list.counts[i] = outer.start
		}
		mark.label = strings.ReplaceAll(mark.label, "%"+strconv.Itoa(i+1), numeral(list.counts[i], outer.kind))
	}
	if mark.label == strconv.Itoa(list.counts[depth])+"." {
		mark.number = list.counts[depth]
	}
	return mark, true
}

// numeral writes a number in one of Word's formats. Those of other scripts become decimal.
func numeral(number int, kind string) string {
	var text string
	switch {
	case kind == "none":
	case strings.HasSuffix(kind, "Letter") && 0 < number && number < 260:
		text = strings.Repeat(string(rune('a'+(number-1)%26)), (number-1)/26+1)
	case strings.HasSuffix(kind, "Roman") && 0 < number && number < 4000:
		values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
		for i, letters := range strings.Fields("m cm d cd c xc l xl x ix v iv i") {
			text += strings.Repeat(letters, number/values[i])
			number %= values[i]
		}
	case kind == "decimalZero" && number < 10:
		text = "0" + strconv.Itoa(number)
	default:
		text = strconv.Itoa(number)
	}
	if strings.HasPrefix(kind, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
