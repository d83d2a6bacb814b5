package diskcache

import (
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

// The caches of these tests have room for 16 files, and a tenant for 4.
const testBytes = 16 * minFileBytes

func write(c *Cache, tenant string, key any, size int) error {
	return c.Write(tenant, fmt.Sprint(key), int64(size), func(file io.Writer) error {
		_, err := file.Write(make([]byte, size))
		return err
	})
}

func has(c *Cache, tenant string, key any) bool {
	file, err := c.Open(tenant, fmt.Sprint(key))
	return err == nil && file.Close() == nil
}

func countFiles(t *testing.T, c *Cache) int {
	entries, err := os.ReadDir(c.dir())
	testenv.OK(t, err)
	return len(entries)
}

func TestFloodsEvictOnlyTheirOwnFiles(t *testing.T) {
	c := New(t.TempDir(), "cache", testBytes)
	testenv.OK(t, write(c, "quiet", "first", 1))
	for key := range 10 {
		testenv.OK(t, write(c, "flood 0", key, 1))
	}
	testenv.Equal(t, countFiles(t, c), 1+4)
	for key := range 60 {
		testenv.OK(t, write(c, fmt.Sprint("flood ", key%6), key, minFileBytes))
		testenv.Equal(t, countFiles(t, c) <= 16, true)
	}
	testenv.Equal(t, countFiles(t, c), 16)
	testenv.Equal(t, has(c, "quiet", "first"), true)
	testenv.Equal(t, has(c, "flood 0", "first"), false)
	testenv.Equal(t, write(c, "quiet", "large", testBytes/tenantParts+1), errNoRoom)
}

func TestLaterProcessKeepsWhatWasUsedLast(t *testing.T) {
	parent := t.TempDir()
	c := New(parent, "cache", testBytes)
	for key := range 4 {
		testenv.OK(t, write(c, "a", key, 1))
		longAgo := time.Now().Add(time.Duration(key-10) * time.Hour)
		testenv.OK(t, os.Chtimes(c.dir()+"/"+fileName("a", fmt.Sprint(key)), longAgo, longAgo))
	}
	later := New(parent, "cache", testBytes)
	testenv.Equal(t, has(later, "a", 0), true)
	testenv.OK(t, write(later, "a", "new", 1))
	testenv.Equal(t, [3]bool{has(c, "a", 0), has(c, "a", 1), has(c, "a", 2)}, [3]bool{true, false, true})
}

func TestRetainRemovesOtherTenants(t *testing.T) {
	c := New(t.TempDir(), "cache", testBytes)
	for _, tenant := range []string{"", "kept", "removed"} {
		testenv.OK(t, write(c, tenant, "key", 1))
	}
	c.Retain([]string{"kept"})
	testenv.Equal(t, [3]bool{has(c, "", "key"), has(c, "kept", "key"), has(c, "removed", "key")}, [3]bool{true, true, false})
}

func TestRemovedFolderIsMadeAgain(t *testing.T) {
	c := New(t.TempDir(), "cache", testBytes)
	testenv.OK(t, write(c, "a", "before", 1))
	testenv.OK(t, os.RemoveAll(c.dir()))
	testenv.OK(t, write(c, "a", "after", 1))
	testenv.Equal(t, has(c, "a", "after"), true)
}
