package advice

import (
	"os/exec"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func TestQuoteSurvivesAShell(t *testing.T) {
	shell := testenv.Program(t, "bash")
	for _, text := range []string{"", "plain", "it's", "$(id) `id` \"a\" \\", "*", "~", "=a", "a\nb\x1b\u202e", "é ; #"} {
		echoed, err := exec.Command(shell, "-c", "printf '[%s]' "+Quote(text)).Output()
		testenv.OK(t, err)
		testenv.Equal(t, string(echoed), "["+text+"]")
	}
}
