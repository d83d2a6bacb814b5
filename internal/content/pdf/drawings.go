package pdf

import "math"

// These are PDFium's numbers for kinds of object and of path segment.
const (
	objectPath  = 2
	objectImage = 3
	objectForm  = 5

	segmentLine = 0
)

const (
	// A page with more rules than maxRules is a drawing, and a path with more segments than maxSegments is one.
	maxRules    = 4000
	maxSegments = 2000
	// maxRuleThickness and minRuleLength are in points.
	maxRuleThickness = 3
	minRuleLength    = 4
	maxFormDepth     = 8
)

// A matrix is a PDF transformation: a, b, c, d, e and f.
type matrix [6]float64

func (m matrix) apply(x, y float64) (float64, float64) {
	return m[0]*x + m[2]*y + m[4], m[1]*x + m[3]*y + m[5]
}

// within returns the matrix that applies m and then outer.
func (m matrix) within(outer matrix) matrix {
	e, f := outer.apply(m[4], m[5])
	return matrix{
		m[0]*outer[0] + m[1]*outer[2], m[0]*outer[1] + m[1]*outer[3],
		m[2]*outer[0] + m[3]*outer[2], m[2]*outer[1] + m[3]*outer[3],
		e, f,
	}
}

// scanDrawings finds a page's rules, and whether it has a picture.
func (f *file) scanDrawings(pageHandle uint64, p *page) {
	flipY := matrix{1, 0, 0, -1, 0, 0}
	for index := range f.count("FPDFPage_CountObjects", pageHandle) {
		f.scanObject(f.handle("FPDFPage_GetObject", pageHandle, index), flipY, 0, p)
	}
	if len(p.rules) > maxRules {
		p.rules = nil
	}
}

func (f *file) scanObject(object uint64, outer matrix, depth int, p *page) {
	switch kind := f.integer("FPDFPageObj_GetType", object); {
	case kind == objectImage:
		p.hasImage = true
	case len(p.rules) > maxRules:
	case kind == objectPath:
		p.rules = append(p.rules, f.rulesOf(object, f.matrixOf(object).within(outer))...)
	case kind == objectForm && depth < maxFormDepth:
		inner := f.matrixOf(object).within(outer)
		for index := range f.count("FPDFFormObj_CountObjects", object) {
			f.scanObject(f.handle("FPDFFormObj_GetObject", object, index), inner, depth+1, p)
		}
	}
}

func (f *file) matrixOf(object uint64) (m matrix) {
	f.call("FPDFPageObj_GetMatrix", object, f.scratch)
	for i := range m {
		m[i] = f.float(uint32(i))
	}
	return m
}

// rulesOf returns the level and upright lines of a path. A filled shape gives them only if it is thin.
func (f *file) rulesOf(path uint64, m matrix) (rules []box) {
	count := f.count("FPDFPath_CountSegments", path)
	if count > maxSegments {
		return nil
	}
	f.call("FPDFPath_GetDrawMode", path, f.scratch, f.scratch+4)
	isStroked := f.float(1) != 0
	add := func(b box) {
		x, y := b.middle()
		if b.height() <= maxRuleThickness && b.width() >= minRuleLength {
			rules = append(rules, box{b.left, y, b.right, y})
		} else if b.width() <= maxRuleThickness && b.height() >= minRuleLength {
			rules = append(rules, box{x, b.top, x, b.bottom})
		}
	}
	var shape box
	lastX, lastY := math.NaN(), math.NaN()
	for index := range count {
		segment := f.handle("FPDFPath_GetPathSegment", path, index)
		f.call("FPDFPathSegment_GetPoint", segment, f.scratch, f.scratch+4)
		x, y := m.apply(f.float(0), f.float(1))
		switch isLine := f.integer("FPDFPathSegment_GetType", segment) == segmentLine; {
		case isLine && isStroked:
			add(boxAround(lastX, lastY, x, y))
		case isLine:
			shape = shape.union(box{x, y, x, y})
		default:
			add(shape)
			shape = box{x, y, x, y}
		}
		lastX, lastY = x, y
	}
	add(shape)
	return rules
}
