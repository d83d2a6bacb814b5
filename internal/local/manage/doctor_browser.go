package manage

import (
	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/browser"
)

// examineBrowser takes the lack of a browser for a fault only if the config names one, since most pages need none.
func (m *Manager) examineBrowser() Finding {
	configured := m.State.Config.Browser
	program, err := browser.Find(configured)
	switch {
	case err == nil:
		return passed("browser", "pages are rendered with "+program)
	case configured != "":
		return Failure("browser", err)
	}
	return Finding{StatusOK, "browser", "there is none, so pages that need JavaScript cannot be read", abi.AsError(err).Hint}
}
