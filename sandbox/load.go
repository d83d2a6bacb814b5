package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/sandbox/internal/memory"
	"github.com/grotto-run/grotto/sandbox/internal/webapi"
)

// This file makes the images of snapshots, and moves them to and from the disk.

// errNotCached means that the disk has no sound copy of an image.
var errNotCached = errors.New("the snapshot is not in the cache")

// imageOf reads a key's image from the disk, or else loads the program and writes its image there.
func (m *Machine) imageOf(
	ctx context.Context, key Key, describe func() Program,
) (image *memory.Image, isOnDisk bool, err error) {
	// The engine starts while the images are read, or while the source is made.
	m.Warm()
	base, err := m.openBase(ctx, m.readBase)
	if err == nil {
		image, err = m.read(ctx, key, base)
	}
	if err == nil {
		if err := m.ready(ctx); err != nil {
			image.Close()
			return nil, false, err
		}
		return image, true, nil
	}
	if !errors.Is(err, errNotCached) {
		return nil, false, err
	}

	program := describe()
	source, err := program.Source(ctx)
	if err != nil {
		return nil, false, err
	}
	if err := m.ready(ctx); err != nil {
		return nil, false, err
	}
	base, err = m.openBase(ctx, m.boot)
	if err != nil {
		return nil, false, err
	}
	return m.load(ctx, key, program, source, base)
}

// openBase returns the image from which every program loads. If the machine has none yet, it comes from get.
func (m *Machine) openBase(ctx context.Context, get func() (*memory.Image, error)) (*memory.Image, error) {
	if base := m.base.Load(); base != nil {
		return base, nil
	}
	select {
	case m.makingBase <- struct{}{}:
		defer func() { <-m.makingBase }()
	case <-ctx.Done():
		return nil, Interrupted(ctx)
	}
	if base := m.base.Load(); base != nil {
		return base, nil
	}
	base, err := get()
	if err == nil {
		m.base.Store(base)
	}
	return base, err
}

// nameOf identifies an image on the disk. No image there depends on [Key.Confidential].
func (m *Machine) nameOf(key Key, base *memory.Image) string {
	return fmt.Sprintf("%s %t %q %q", m.version(), base == nil, key.Tenant, key.Program)
}

// readBase reads the base image, which is the machine's own and is charged to no tenant.
func (m *Machine) readBase() (*memory.Image, error) {
	return m.readFile(Key{}, nil, meter.Of(meter.Unlimited(context.Background())))
}

// read copies a key's image from the disk, at its tenant's expense.
func (m *Machine) read(ctx context.Context, key Key, base *memory.Image) (image *memory.Image, err error) {
	r := m.newRun(ctx, key.Tenant, Run{Budget: new(Budget)})
	defer r.finish()
	err = r.compute(func() (err error) {
		image, err = m.readFile(key, base, r)
		return err
	})
	return image, err
}

func (m *Machine) readFile(key Key, base *memory.Image, work meter.Meter) (*memory.Image, error) {
	name := m.nameOf(key, base)
	file, err := m.disk.Open(key.Tenant, name)
	if err != nil {
		return nil, errNotCached
	}
	defer file.Close()
	image, err := memory.Read(file, name, base, work)
	if errors.Is(err, memory.ErrDamaged) {
		return nil, errNotCached
	}
	return image, err
}

// writeFile puts an image in the cache, and reports whether it could. If not, only speed is lost.
func (m *Machine) writeFile(key Key, image, base *memory.Image, work meter.Meter) bool {
	name := m.nameOf(key, base)
	err := m.disk.Write(key.Tenant, name, int64(image.FileBytes()), func(file io.Writer) error {
		return image.Write(file, name, work)
	})
	return err == nil
}

// load runs a program's source in a copy of the base, and returns the image of what that leaves.
func (m *Machine) load(
	ctx context.Context, key Key, program Program, source string, base *memory.Image,
) (image *memory.Image, isOnDisk bool, err error) {
	r := m.newRun(ctx, key.Tenant, program.Run)
	defer r.finish()
	instance, err := m.restore(base)
	if err != nil {
		return nil, false, err
	}
	defer r.measure(instance.Close)
	result, err := r.drive(instance, func() error {
		if err := instance.Eval(program.Name, source, eventThrow); err != nil || r.failure != nil {
			return err
		}
		return instance.Enter(eventStart)
	})
	if err != nil {
		return nil, false, err
	}
	note, isConfidential, err := program.Describe(result)
	if err != nil {
		return nil, false, err
	}
	err = r.compute(func() (err error) {
		image, err = instance.Capture(note, base, r.Budget.MemoryBytes, captureMeter{r})
		if err == nil && !isConfidential {
			isOnDisk = m.writeFile(key, image, base, r)
		}
		return err
	})
	return image, isOnDisk, err
}

// A captureMeter charges a new image to a run's tenant. It leaves the run's budget
// out, since a program may load with all the memory that its budget allows.
type captureMeter struct{ *run }

func (c captureMeter) Hold(bytes int) error { return c.charge(bytes, c.size+bytes) }
func (c captureMeter) Release(bytes int)    { _ = c.charge(-bytes, 0) }

// boot makes the base image: a guest that has run the Web APIs' prelude and then the machine's.
func (m *Machine) boot() (*memory.Image, error) {
	prelude, err := webapi.Prelude()
	if err != nil {
		return nil, err
	}
	r := m.newRun(context.Background(), "", Run{Budget: new(Budget)})
	defer r.finish()
	instance, err := m.engine.Boot(bootHost{r}, "grotto:web", prelude)
	if err != nil {
		return nil, err
	}
	defer instance.Close()
	if err := instance.Eval("grotto:host", m.options.Prelude, eventThrow); err != nil || r.failure != nil {
		return nil, fmt.Errorf("the prelude failed: %w", r.outcome(err))
	}
	base, err := instance.Capture(nil, nil, 0, r)
	if err != nil {
		return nil, err
	}
	m.writeFile(Key{}, base, nil, r)
	return base, nil
}

// A bootHost has a clock that stands still, so that every process makes the same base.
// The images on disk then stay sound when the base must be made again.
type bootHost struct{ *run }

func (bootHost) Now() time.Time { return time.Unix(1, 0) }
