package advice

import (
	"strconv"
	"strings"
)

// Option spells an option of a job as the reader gives it: a flag, or a member of the request's JSON.
// name is the member's name, and value is true, a number or a string.
func (r Reader) Option(name string, value any) string {
	flag, member := "--"+strings.ReplaceAll(name, "_", "-"), strconv.Quote(name)+": "
	switch value := value.(type) {
	case string:
		flag, member = flag+" "+Quote(value), member+strconv.Quote(value)
	case int:
		flag, member = flag+" "+strconv.Itoa(value), member+strconv.Itoa(value)
	default:
		member += "true"
	}
	if r == CommandLine {
		return flag
	}
	return member
}
