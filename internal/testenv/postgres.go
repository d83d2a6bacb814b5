package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of a new database, on the loopback server that GROTTO_TEST_POSTGRES names.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := url.Parse(os.Getenv("GROTTO_TEST_POSTGRES"))
	if err != nil || server.Hostname() != "127.0.0.1" {
		Missing(t, "needs GROTTO_TEST_POSTGRES, the URL of a PostgreSQL on 127.0.0.1, which .ci/run starts")
	}
	admin, name := server.String(), "grotto_"+strings.ToLower(rand.Text())
	run := func(statement string) {
		ctx := context.Background()
		connection, err := pgx.Connect(ctx, admin)
		if err == nil {
			defer connection.Close(ctx)
			_, err = connection.Exec(ctx, statement)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE DATABASE " + name)
	t.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	server.Path = "/" + name
	return server.String()
}

// PgBouncer is [Postgres] through the pooler whose address is in GROTTO_TEST_PGBOUNCER.
func PgBouncer(t testing.TB) string {
	t.Helper()
	address := os.Getenv("GROTTO_TEST_PGBOUNCER")
	if !strings.HasPrefix(address, "127.0.0.1:") {
		Missing(t, "needs GROTTO_TEST_PGBOUNCER, the address of a PgBouncer on 127.0.0.1, which .ci/run starts")
	}
	location, err := url.Parse(Postgres(t))
	OK(t, err)
	location.Host = address
	return location.String()
}

// EachDatabase runs a test on a new SQLite database, on a new PostgreSQL one, and on one behind PgBouncer.
func EachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "grotto.db")) })
	EachPostgres(t, test)
}

// EachPostgres is [EachDatabase] without SQLite.
func EachPostgres(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
	t.Run("pgbouncer", func(t *testing.T) { test(t, PgBouncer(t)) })
}
