package office

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// addPicture writes the description of a picture or a shape, if it has one. The picture itself has no address.
func (a *archive) addPicture(parent *html.Node, properties *element) {
	if description := strings.TrimSpace(cmp.Or(properties.attr("descr"), properties.attr("title"))); description != "" {
		a.addText(a.add(parent, "p"), "[Image: "+description+"]")
	}
}

// addGraphic writes the data of a chart as a table, or the text of a diagram as a list.
func (a *archive) addGraphic(parent *html.Node, reference *element, links relationships) {
	root := a.optional(links[cmp.Or(reference.attr("r:id"), reference.attr("r:dm"))].target)
	if reference.name == "chart" {
		a.addChart(parent, root)
		return
	}
	list := a.addList(parent, 0)
	for _, point := range root.child("ptLst").all() {
		if text := drawingText(point.child("t")); text != "" {
			a.addText(a.add(list, "li"), text)
		}
	}
}

// drawingText returns the paragraphs under an element as one line.
func drawingText(e *element) string {
	var paragraphs []string
	for _, paragraph := range e.find("p") {
		var text strings.Builder
		for _, run := range paragraph.find("t") {
			text.Write(run.text)
		}
		paragraphs = append(paragraphs, text.String())
	}
	return strings.TrimSpace(strings.Join(paragraphs, " "))
}

// addChart writes the values that a chart has saved, with a column for each series.
func (a *archive) addChart(parent *html.Node, root *element) {
	if title := drawingText(root.child("chart", "title")); title != "" {
		a.addText(a.add(parent, "p"), "Chart: "+title)
	}
	series := root.find("ser")
	if len(series) == 0 {
		return
	}
	pointsOf := func(e *element) map[int]string {
		points := map[int]string{}
		for _, point := range e.find("pt") {
			index := point.number("idx", 0)
			points[index] = strings.TrimSpace(points[index] + " " + point.child("v").allText())
			a.hold(len(points[index]))
			if a.err != nil {
				break
			}
		}
		return points
	}
	table := a.add(parent, "table")
	header := a.add(table, "tr")
	a.add(header, "th")
	columns := []map[int]string{pointsOf(cmp.Or(series[0].child("cat"), series[0].child("xVal")))}
	indices := map[int]string{}
	for _, one := range series {
		name := a.add(header, "th")
		for _, value := range one.child("tx").find("v") {
			a.addText(name, value.allText()+" ")
		}
		values := pointsOf(cmp.Or(one.child("val"), one.child("yVal")))
		for index, value := range values {
			values[index] = plainNumber(value)
		}
		columns = append(columns, values)
		maps.Copy(indices, values)
	}
	for _, index := range slices.Sorted(maps.Keys(indices)) {
		row := a.add(table, "tr")
		for i := 0; i < len(columns) && a.err == nil; i++ {
			a.addText(a.add(row, "td"), columns[i][index])
		}
	}
}
