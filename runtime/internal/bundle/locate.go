package bundle

import (
	"fmt"
	"strconv"
	"strings"
)

// maxStackBytes bounds how much of a stack is read. The guest wrote it.
const maxStackBytes = 16 << 10

// A frame is one line of a stack: "    at function (file:line:column)".
type frame struct {
	function string
	place
}

// A place is a position in a file. Lines and columns count from 1.
type place struct {
	file         string
	line, column int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// Trace rewrites the frames of a stack so that they name the package's own files
// and lines. It leaves out the frames of the engine and of grotto's own code, and
// keeps those that it has rewritten before.
func Trace(sourceMap []byte, stack string) string {
	var trace strings.Builder
	for _, f := range framesOf(sourceMap, stack) {
		fmt.Fprintf(&trace, "    at %s (%s:%d:%d)\n", f.function, f.file, f.line, f.column)
	}
	return trace.String()
}

// Locate returns the file and line, as "lib/a.js:3", of the innermost frame of a
// stack that is the package's own, or else a dependency's, or else "".
func Locate(sourceMap []byte, stack string) string {
	frames := framesOf(sourceMap, stack)
	for _, f := range frames {
		if dependencyOf(f.file) == "" {
			return f.String()
		}
	}
	if len(frames) == 0 {
		return ""
	}
	return frames[0].String()
}

func framesOf(sourceMap []byte, stack string) (frames []frame) {
	for line := range strings.Lines(stack[:min(len(stack), maxStackBytes)]) {
		f, ok := parseFrame(line)
		if ok && f.file == FileName {
			f.place, ok = positions(sourceMap).find(f.line, f.column)
		}
		if !ok || f.file == "<input>" || strings.HasPrefix(f.file, "grotto:") {
			continue
		}
		// esbuild names the function that holds a module's top level for the module.
		if strings.HasPrefix(f.function, spacePackage+":") {
			f.function = "<anonymous>"
		}
		frames = append(frames, f)
	}
	return frames
}

func parseFrame(line string) (f frame, ok bool) {
	line, isFrame := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "    at ")
	function, position, _ := strings.Cut(strings.TrimSuffix(line, ")"), " (")
	position, f.column = cutNumber(position)
	f.file, f.line = cutNumber(position)
	f.function = function
	return f, isFrame && f.line > 0
}

// cutNumber splits "text:12". The number is zero if there is none.
func cutNumber(text string) (string, int) {
	colon := strings.LastIndexByte(text, ':')
	number, _ := strconv.Atoi(text[colon+1:])
	return text[:max(colon, 0)], number
}

// dependencyOf returns the name of the dependency that a file is part of, or "".
func dependencyOf(file string) string {
	const folder = "node_modules/"
	start := strings.LastIndex(file, folder)
	if start < 0 {
		return ""
	}
	name, rest, _ := strings.Cut(file[start+len(folder):], "/")
	if strings.HasPrefix(name, "@") {
		second, _, _ := strings.Cut(rest, "/")
		return name + "/" + second
	}
	return name
}
