package testenv

import (
	"os"
	"strings"
	"testing"
)

// Golden checks that text is what a file holds, but for its last line break.
// With GROTTO_TEST_UPDATE=1 it writes the file instead, for a person to read and commit.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("GROTTO_TEST_UPDATE") == "1" {
		OK(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
	}
	want, err := os.ReadFile(path)
	OK(t, err)
	Equal(t, text, strings.TrimSuffix(strings.ReplaceAll(string(want), "\r\n", "\n"), "\n"))
}
