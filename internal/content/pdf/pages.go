package pdf

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

const maxRanges = 1000

// A pageRange holds both its ends. Pages are counted from 1.
type pageRange struct{ First, Last int }

// parsePages reads a list such as "1,3-7,10-". The empty list stands for all pages.
func parsePages(list string) ([]pageRange, error) {
	if strings.TrimSpace(list) == "" {
		return []pageRange{{1, math.MaxInt32}}, nil
	}
	var ranges []pageRange
	for item := range strings.SplitSeq(strings.ReplaceAll(list, "–", "-"), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		span := pageRange{pageNumber(from, 1), pageNumber(to, math.MaxInt32)}
		if strings.TrimSpace(from+to) == "" || span.First < 1 || span.Last < span.First || len(ranges) == maxRanges {
			return nil, abi.Errorf(abi.CodeInvalidInput, "%.80q is not a list of pages", list).
				WithHint("give numbers and ranges that count from 1, such as 3-7 or 1,4-")
		}
		ranges = append(ranges, span)
	}
	return ranges, nil
}

// pageNumber returns 0 for text that is not a number.
func pageNumber(text string, ifEmpty int) int {
	text = strings.TrimSpace(text)
	if text == "" {
		return ifEmpty
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0
	}
	return int(number)
}

// isNear reports whether a page is in one of the ranges, or at most margin pages outside.
func isNear(ranges []pageRange, number, margin int) bool {
	return slices.ContainsFunc(ranges, func(r pageRange) bool {
		return number+margin >= r.First && number-margin <= r.Last
	})
}

// namePages words rising page numbers, as in "pages 1-3, 7".
func namePages(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("page ", numbers[0])
	}
	var items []string
	for start := 0; start < len(numbers); {
		end := start
		for end+1 < len(numbers) && numbers[end+1] == numbers[end]+1 {
			end++
		}
		item := strconv.Itoa(numbers[start])
		if end > start {
			item += "-" + strconv.Itoa(numbers[end])
		}
		items = append(items, item)
		start = end + 1
	}
	if len(items) > 20 {
		items = append(items[:20], "and more")
	}
	return "pages " + strings.Join(items, ", ")
}
