package manage

import (
	"context"
	"os"

	"github.com/grotto-run/grotto/internal/cli/term"
)

// ClearStorage deletes all that a package has stored. It takes the name of an installed one, or else the path of a folder.
func (m *Manager) ClearStorage(ctx context.Context, nameOrPath string) error {
	installed, err := m.Find(ctx, nameOrPath)
	p := installed.source
	if _, missing := os.Stat(nameOrPath); err != nil && missing == nil {
		p, err = m.PackageAt(nameOrPath)
	}
	if err != nil {
		return err
	}
	if err := m.Home.ClearStorage(ctx, p.Dir); err != nil {
		return err
	}
	m.recordChange(ctx, "storage.clear", p.Name, installed.Hash)
	m.Console.Notef("The storage of %s is empty.", term.Line(p.Name))
	return nil
}
