package bundle

import (
	"bytes"
	"encoding/binary"
	"sort"
	"strings"

	"github.com/go-json-experiment/json"
)

// positions say where each part of a script came from. A guest can ask for them as
// often as it likes, so they are searched as they are stored, with nothing to parse.
//
// They start with a count of records. The records follow in the script's order, and
// then the names of the files, each ended by a NUL. Numbers are little-endian uint32s.
type positions []byte

// A record says where the script came from, from one line and column up to the next record.
// There is one only where the original line changes, so a column can be slightly wrong.
type record struct {
	ScriptLine, ScriptColumn uint32
	// Name is the offset of the file's name. It is empty for code that is not the package's.
	Name         uint32
	Line, Column uint32
}

const (
	countBytes  = 4
	recordBytes = 20
)

// find returns the place in the package that a position in the script came from, if there is one.
func (p positions) find(line, column int) (place, bool) {
	if len(p) < countBytes {
		return place{}, false
	}
	count := int(binary.LittleEndian.Uint32(p))
	next := sort.Search(count, func(index int) bool {
		r := p.record(index)
		return int(r.ScriptLine) > line || int(r.ScriptLine) == line && int(r.ScriptColumn) > column
	})
	if next == 0 {
		return place{}, false
	}
	r := p.record(next - 1)
	name, _, _ := bytes.Cut(p[countBytes+count*recordBytes+int(r.Name):], []byte{0})
	found := place{string(name), int(r.Line), int(r.Column) + column - int(r.ScriptColumn)}
	return found, len(name) > 0 && int(r.ScriptLine) == line
}

func (p positions) record(index int) record {
	field := func(number int) uint32 { return binary.LittleEndian.Uint32(p[countBytes+index*recordBytes+4*number:]) }
	return record{field(0), field(1), field(2), field(3), field(4)}
}

// shifted returns the positions for the same script with lines put before it. It changes p.
func (p positions) shifted(lines int) positions {
	for index := range int(binary.LittleEndian.Uint32(p)) {
		binary.LittleEndian.PutUint32(p[countBytes+index*recordBytes:], p.record(index).ScriptLine+uint32(lines))
	}
	return p
}

// readSourceMap converts a source map that esbuild wrote.
func readSourceMap(data []byte) (positions, error) {
	var sourceMap struct {
		Sources  []string `json:"sources"`
		Mappings string   `json:"mappings"`
	}
	if err := json.Unmarshal(data, &sourceMap); err != nil {
		return nil, err
	}
	names := []byte{0}
	offsets := make([]uint32, len(sourceMap.Sources))
	for index, source := range sourceMap.Sources {
		if file, ok := ownFile(source); ok {
			offsets[index] = uint32(len(names))
			names = append(append(names, file...), 0)
		}
	}

	var records []record
	var source, line, column int
	for index, segments := range strings.Split(sourceMap.Mappings, ";") {
		scriptColumn := 0
		var last record
		for segment := range strings.SplitSeq(segments, ",") {
			steps := decodeSegment(segment)
			if len(steps) < 4 {
				continue
			}
			scriptColumn += steps[0]
			source += steps[1]
			line += steps[2]
			column += steps[3]
			r := record{uint32(index + 1), uint32(scriptColumn + 1), offsets[source], uint32(line + 1), uint32(column + 1)}
			if r.Name == last.Name && (r.Name == 0 || r.Line == last.Line) {
				continue
			}
			if last.Line == 0 {
				// The engine gives some frames the first column of their line.
				r.Column, r.ScriptColumn = max(r.Column, r.ScriptColumn)-r.ScriptColumn+1, 1
			}
			records, last = append(records, r), r
		}
	}
	table := binary.LittleEndian.AppendUint32(nil, uint32(len(records)))
	table, err := binary.Append(table, binary.LittleEndian, records)
	return append(table, names...), err
}

// decodeSegment reads the signed numbers of a segment, each of which is in groups of five bits.
func decodeSegment(segment string) []int {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	const continues = 32
	numbers := make([]int, 0, 5)
	value, shift := 0, 0
	for _, char := range []byte(segment) {
		digit := strings.IndexByte(digits, char)
		value |= digit % continues << shift
		shift += 5
		if digit >= continues {
			continue
		}
		// The lowest bit is the sign.
		numbers = append(numbers, (value>>1)*(1-2*(value&1)))
		value, shift = 0, 0
	}
	return numbers
}
