package store

import (
	"context"
	"slices"
	"time"
)

const (
	// partBytes is the size of an upload's parts. Writing one delays a commit on SQLite by a few milliseconds.
	partBytes = 256 << 10
	// partsPerDelete bounds the parts that one transaction deletes.
	partsPerDelete = 16
	// uploadGrace is how long an upload is kept that nothing has come to refer to, as when its server was killed.
	uploadGrace = time.Hour
)

// withUpload stores an archive, and gives use its id. Unless use calls keepUpload and commits, the archive is deleted.
// The tenant is empty for the catalog.
func (s *Store) withUpload(ctx context.Context, tenant string, archive []byte, use func(id string) error) error {
	id := newID()
	err := s.writeUpload(ctx, tenant, id, archive)
	if err == nil {
		err = use(id)
	}
	// If this fails, Tidy does it later.
	ctx = context.WithoutCancel(ctx)
	if isKept, _ := queryNumber(ctx, s.reads, "SELECT 1 FROM uploads WHERE id = $1 AND discard_at IS NULL", id); isKept == 0 {
		_ = s.transact(ctx, func(t *transaction) error {
			t.exec("UPDATE uploads SET discard_at = 0 WHERE id = $1 AND discard_at IS NOT NULL", id)
			return nil
		})
	}
	_ = s.discardUploadsOf(ctx, tenant)
	return err
}

func (s *Store) writeUpload(ctx context.Context, tenant, id string, archive []byte) error {
	parts := slices.Collect(slices.Chunk(archive, partBytes))
	for number, part := range parts {
		err := s.transact(ctx, func(t *transaction) error {
			if number == 0 {
				t.exec("INSERT INTO uploads (id, tenant, parts, discard_at) VALUES ($1, $2, $3, $4)",
					id, tenant, len(parts), time.Now().Add(uploadGrace).UnixNano())
			}
			t.exec("INSERT INTO upload_parts (upload, part, data) VALUES ($1, $2, $3)", id, number, part)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keepUpload notes that a row now refers to an upload.
func keepUpload(t *transaction, id string) {
	t.exec("UPDATE uploads SET discard_at = NULL WHERE id = $1", id)
}

// dropUpload notes that nothing refers to an upload any more.
func dropUpload(t *transaction, id string) {
	t.exec("UPDATE uploads SET discard_at = 0 WHERE id = $1", id)
}

// Archive returns the .tar.gz of a package, a version or a review. It fails if that has since been deleted.
func (s *Store) Archive(ctx context.Context, tenant string, p Package) ([]byte, error) {
	if p.upload == "" {
		return s.legacyArchive(ctx, tenant, p)
	}
	parts, err := queryNumber(ctx, s.reads, "SELECT parts FROM uploads WHERE id = $1", p.upload)
	if err != nil {
		return nil, err
	}
	var archive []byte
	for number := range max(parts, 1) {
		part, err := queryOne(ctx, s.reads, oneColumn[[]byte],
			"SELECT data FROM upload_parts WHERE upload = $1 AND part = $2", p.upload, number)
		if err != nil {
			return nil, err
		}
		if part == nil {
			return nil, replaced(p.Name)
		}
		archive = append(archive, *part...)
	}
	return archive, nil
}

// discardUploads deletes the uploads that nothing refers to.
func (s *Store) discardUploads(ctx context.Context) error {
	return s.deleteUploads(ctx, "discard_at < $1", time.Now().UnixNano())
}

// discardUploadsOf deletes those of one tenant, so that what it has dropped cannot pile up.
func (s *Store) discardUploadsOf(ctx context.Context, tenant string) error {
	return s.deleteUploads(ctx, "discard_at = 0 AND tenant = $1", tenant)
}

func (s *Store) deleteUploads(ctx context.Context, condition string, arg any) error {
	ids, err := queryAll(ctx, s.reports, oneColumn[string], "SELECT id FROM uploads WHERE "+condition, arg)
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.inSteps(ctx, func(t *transaction) bool {
		t.exec(`DELETE FROM upload_parts WHERE upload = $1 AND part IN
			(SELECT part FROM upload_parts WHERE upload = $1 LIMIT $2)`, ids[0], partsPerDelete)
		if t.number("SELECT 1 FROM upload_parts WHERE upload = $1 LIMIT 1", ids[0]) == 0 {
			t.exec("DELETE FROM uploads WHERE id = $1", ids[0])
			ids = ids[1:]
		}
		return len(ids) > 0
	})
}
