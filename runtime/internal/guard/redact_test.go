package guard

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/grotto-run/grotto/internal/testenv"
)

func redactByteByByte(secrets *redactor, source io.Reader) (string, error) {
	text, err := io.ReadAll(secrets.reader(iotest.OneByteReader(source)))
	return string(text), err
}

func TestRedactionAcrossChunks(t *testing.T) {
	secrets := new(redactor)
	secrets.addSecret("abab", "<short>")
	secrets.addSecret("ababc", "<long>")
	text, err := redactByteByByte(secrets, strings.NewReader("aababc abab aba"))
	testenv.OK(t, err)
	testenv.Equal(t, text, "a<long> <short> aba")

	broken := io.MultiReader(strings.NewReader("a line\ncut aba"), iotest.ErrReader(io.ErrUnexpectedEOF))
	text, err = redactByteByByte(secrets, broken)
	testenv.Equal(t, text+fmt.Sprint(err), "a line\nunexpected EOF")
}

func TestEchoesInEveryEncoding(t *testing.T) {
	const value = "9f/live+key&8e7d6c5b4a=3b2a1f0e9d8c7b6a"
	secrets := new(redactor)
	secrets.addSecret(value, "<key>")
	escaped := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(value) }
	for echo, want := range map[string]string{
		value:                                   "<key>",
		url.QueryEscape(value):                  "<key>",
		url.QueryEscape(url.QueryEscape(value)): "<key>",
		escaped("/", "%2f"):                     "<key>",
		escaped("+", `\u002b`, "&", `\u0026`):   "<key>",
		escaped("/", "&#x2F;", "&", "&amp;"):    "<key>",
		escaped("/", `\/`, "=", "%3D"):          "<key>",
		"%" + escaped("/", `\/`):                "%<key>",
		`\` + escaped("/", "%2F"):               `\<key>`,
		value[:12] + "…":                        value[:12] + "…",
	} {
		got, err := redactByteByByte(secrets, strings.NewReader("[ "+echo+" ] 100% \\n &amp;"))
		testenv.OK(t, err)
		testenv.Equal(t, got, "[ "+want+" ] 100% \\n &amp;")
	}
	for _, cut := range []string{value[:len(value)-1], url.QueryEscape(value[:25]), value[1:], url.QueryEscape(value[15:])} {
		got, err := redactByteByByte(secrets, strings.NewReader("bad key "+cut+"…"))
		testenv.Equal(t, got+fmt.Sprint(err), errPartialEcho.Error())
	}
}

func TestColleaguesAddressIsNoEcho(t *testing.T) {
	secrets := new(redactor)
	secrets.addSecret("ada@research.example.com", "<user>")
	text, err := redactByteByByte(secrets, strings.NewReader("ada@research.example.com, bob@research.example.com"))
	testenv.OK(t, err)
	testenv.Equal(t, text, "<user>, bob@research.example.com")
}

// pieces gives one piece of text for each read.
type pieces []string

func (p *pieces) Read(buffer []byte) (int, error) {
	if len(*p) == 0 {
		return 0, io.EOF
	}
	size := copy(buffer, (*p)[0])
	*p = (*p)[1:]
	return size, nil
}

// Not even a secret's own host can learn of a near guess from where the chunks end.
func TestChunksDoNotDependOnTheSecret(t *testing.T) {
	const value, other = "key-0123456789abcdefghijklmnopqrstuvwxyz", "zz-9876543210987654321098765"
	rapid.Check(t, func(t *rapid.T) {
		choices := []string{"\n", " ", "k", " key-", " key-0123 ", " zz-9", "%2", strings.Repeat(" key-01", 400)}
		sent := rapid.SliceOfN(rapid.SampledFrom(choices), 0, 30).Draw(t, "pieces")
		chunksFor := func(secret string) (chunks []string) {
			secrets := new(redactor)
			secrets.addSecret(secret, "<key>")
			source := pieces(sent)
			reader, buffer := secrets.reader(&source), make([]byte, 1<<20)
			for size, err := reader.Read(buffer); err == nil; size, err = reader.Read(buffer) {
				chunks = append(chunks, string(buffer[:size]))
			}
			return chunks
		}
		chunks := chunksFor(value)
		if strings.Join(chunks, "|") != strings.Join(chunksFor(other), "|") || strings.Join(chunks, "") != strings.Join(sent, "") {
			t.Fatalf("the chunks are %q", chunks)
		}
	})
}
