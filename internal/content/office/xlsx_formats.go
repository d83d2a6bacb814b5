package office

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A numberFormat is what a cell's format says about the meaning of its number. Rounding and separators are ignored.
type numberFormat struct {
	hasDate, hasTime, hasSeconds, isDuration, isPercent bool
	// digits is the width to which a code, such as a postcode, is padded with zeros.
	digits int
	// prefix and suffix are a currency or a unit.
	prefix, suffix string
}

// maxFormatBytes is above Excel's own limit on a format's code.
const maxFormatBytes = 1024

// readFormats returns the format of each cell style.
func readFormats(styles *element) (formats []numberFormat) {
	custom := map[int]numberFormat{}
	for e := range styles.child("numFmts").named("numFmt") {
		code := e.attr("formatCode")
		custom[e.number("numFmtId", -1)] = parseFormat(code[:min(len(code), maxFormatBytes)])
	}
	for e := range styles.child("cellXfs").named("xf") {
		id := e.number("numFmtId", 0)
		format, ok := custom[id]
		if !ok {
			format = parseFormat(builtinFormat(id))
		}
		formats = append(formats, format)
	}
	return formats
}

// builtinFormat returns a code that means the same as a format which the standard numbers.
func builtinFormat(id int) string {
	switch {
	case id == 9 || id == 10:
		return "0%"
	case id == 18 || id == 20 || id == 32:
		return "h:mm"
	case id == 19 || id == 21 || id == 33 || id == 45 || id == 47:
		return "h:mm:ss"
	case id == 22:
		return "y h:mm"
	case id == 46:
		return "[h]:mm:ss"
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return "y"
	}
	return ""
}

// parseFormat reads the first section of a code such as `#,##0.00 "kg";[Red]-0`.
func parseFormat(code string) (f numberFormat) {
	var symbols strings.Builder
	addLiteral := func(text string) {
		if strings.ContainsAny(symbols.String(), "0#") {
			f.suffix += text
		} else {
			f.prefix += text
		}
	}
	for code != "" && code[0] != ';' {
		char := firstChar(code)
		code = code[min(len(char), len(code)):]
		var inner string
		switch {
		case char == `"`:
			inner, code, _ = strings.Cut(code, `"`)
			addLiteral(inner)
		case char == "[":
			inner, code, _ = strings.Cut(code, "]")
			if currency, ok := strings.CutPrefix(inner, "$"); ok {
				currency, _, _ = strings.Cut(currency, "-")
				addLiteral(currency)
			}
			f.isDuration = f.isDuration || inner != "" && strings.Trim(strings.ToLower(inner), "hms") == ""
		case char == `\` || char == "_" || char == "*":
			// The next character is a literal, or only gives a width.
			inner = firstChar(code)
			code = code[min(len(inner), len(code)):]
			if char == `\` {
				addLiteral(inner)
			}
		case char == " " || unicode.Is(unicode.Sc, []rune(char)[0]):
			addLiteral(char)
		default:
			symbols.WriteString(strings.ToLower(char))
		}
	}
	pattern := strings.ReplaceAll(symbols.String(), "general", "")
	f.hasTime, f.hasSeconds = strings.ContainsAny(pattern, "hs"), strings.Contains(pattern, "s")
	f.hasDate = strings.ContainsAny(pattern, "yd") || strings.Contains(pattern, "m") && !f.hasTime
	f.isPercent = strings.Contains(pattern, "%")
	if strings.Trim(pattern, "0") == "" {
		f.digits = len(pattern)
	}
	if !strings.ContainsAny(pattern, "0#") || strings.Contains(f.suffix, "-") {
		f.prefix, f.suffix = "", "" // They are punctuation within the number, as in a telephone's.
	}
	return f
}

// plainNumber writes a number to the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3.
func plainNumber(value string) string {
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	return formatNumber(number)
}

func formatNumber(number float64) string {
	text := strconv.FormatFloat(number, 'g', 15, 64)
	if size := math.Abs(number); 1e-9 <= size && size < 1e21 {
		rounded, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return text
}

// apply writes a cell's number. Dates and times are written as in ISO 8601, whatever the locale.
func (f numberFormat) apply(value string, isFrom1904 bool) string {
	number, err := strconv.ParseFloat(value, 64)
	const lastDay = 2958465 // 9999-12-31
	switch isMoment := 0 <= number && number <= lastDay; {
	case err != nil:
		return value
	case isMoment && (f.isDuration || f.hasTime && !f.hasDate && number >= 1 && number < 366):
		seconds := int64(math.Round(number * 86400))
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case isMoment && (f.hasDate || f.hasTime):
		return f.moment(number, isFrom1904)
	case f.isPercent:
		return formatNumber(100*number) + "%"
	}
	sign, text := "", formatNumber(math.Abs(number))
	if number < 0 {
		sign = "-"
	}
	if number == math.Trunc(number) && len(text) < f.digits {
		text = strings.Repeat("0", f.digits-len(text)) + text
	}
	return sign + strings.TrimSpace(f.prefix+text+f.suffix)
}

func (f numberFormat) moment(days float64, isFrom1904 bool) string {
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if isFrom1904 {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		days++ // The count includes a 29 February 1900, which never was.
	}
	moment := time.Unix(start.Unix()+int64(math.Round(days*86400)), 0).UTC()
	var layouts []string
	if f.hasDate {
		layouts = append(layouts, time.DateOnly)
	}
	if f.hasSeconds {
		layouts = append(layouts, time.TimeOnly)
	} else if f.hasTime {
		layouts = append(layouts, "15:04")
	}
	return moment.Format(strings.Join(layouts, " "))
}
