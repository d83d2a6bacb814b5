package term

import (
	"os"
	"os/exec"
	"runtime"
)

// OpenBrowser shows an http or https URL in the browser that $BROWSER names, or on a terminal in the user's own.
// It may fail without a word, so the caller prints the URL too.
func (c *Console) OpenBrowser(url string) {
	command := exec.Command("xdg-open", url)
	switch named := os.Getenv("BROWSER"); {
	case named != "":
		command = exec.Command(named, url)
	case !c.Interactive():
		return
	case runtime.GOOS == "darwin":
		command = exec.Command("open", url)
	case runtime.GOOS == "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	go command.Run() //nolint:errcheck // The browser may outlive this command.
}
