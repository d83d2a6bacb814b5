package qjs

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// TestPatchIsBuiltFromItsSource shows that the committed binary holds nothing but the C beside it.
func TestPatchIsBuiltFromItsSource(t *testing.T) {
	testenv.Program(t, "clang-14")
	testenv.Program(t, "wasm-ld-14")
	path := filepath.Join(t.TempDir(), "patch.wasm")
	if output, err := exec.Command("patch/build", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	built, err := os.ReadFile(path)
	testenv.OK(t, err)
	if !bytes.Equal(built, patchBinary) {
		t.Error("patch/patch.wasm is not what its source compiles to: run go generate, with Debian's clang-14")
	}
}

// TestMendedFaults keeps the right answer to each thing that the original gets wrong.
func TestMendedFaults(t *testing.T) {
	g := newGuest(t, patchedEngine)
	for _, row := range [][2]string{
		{`"año 12 día".match(/\p{L}+/gv)`, "año,día"},
		{`"abcdé".match(/[\p{L}--[a-c]]/gv)`, "d,é"},
		{`"abc1".match(/[\w&&\p{Ll}]+/v)`, "abc"},
		{`"abc".match(/[\q{a|abc|ab}]/v)`, "abc"},
		{`"😀".replace(/(?:)/gv, "-")`, "-😀-"},
		{`try { /x/.compile("\\p{RGI_Emoji}", "v") } catch (error) { error.name }`, "SyntaxError"},
		{`/[\W]/iu.test("s")`, "false"},
		{`/(?:(a)|b){2,}?/.exec("ab")[1]`, "undefined"},
		{`new Date("2010-08-23 14:37:36.123456-05:30").toISOString()`, "2010-08-23T20:07:36.123Z"},
		{`new Date("2024-01-05t10:00:00.123456789012z").toISOString()`, "2024-01-05T10:00:00.123Z"},
		{`new Date("1/5/2024, 10:00:00\u202fPM").toISOString()`, "2024-01-05T22:00:00.000Z"},
		{`[-5n < -0.5, -5n < -100.5, -(2n ** 70n) < -1e10, -1.5 < -1n]`, "true,false,true,true"},
		{`[32, 40, 64].map((bits) => BigInt.asUintN(bits, -1n))`, "4294967295,1099511627775,18446744073709551615"},
		{`new Date("2010-08-23 14:37:36-05").toISOString()`, "2010-08-23T19:37:36.000Z"},
	} {
		if got := g.evaluate(t, row[0]); got != row[1] {
			t.Errorf("%s gives %s, not %s", row[0], got, row[1])
		}
	}
}
