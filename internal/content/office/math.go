package office

import (
	"cmp"
	"strings"
)

// texOf returns a formula in Office's markup as TeX. Symbols stay as Unicode.
func texOf(e *element) string {
	var tex strings.Builder
	writeTeX(&tex, e)
	return tex.String()
}

func writeTeX(tex *strings.Builder, e *element) {
	if e == nil {
		return
	}
	group := func(prefix, name string) {
		if part := e.child(name); len(part.find("t")) > 0 {
			tex.WriteString(prefix + "{")
			writeTeX(tex, part)
			tex.WriteString("}")
		}
	}
	joined := func(parent *element, name, separator string) {
		before := ""
		for part := range parent.named(name) {
			tex.WriteString(before)
			writeTeX(tex, part)
			before = separator
		}
	}
	// setting returns a property of the element, for which an empty value differs from none.
	setting := func(name, fallback string) string {
		if property := e.child(e.name+"Pr", name); property != nil {
			return property.attr("val")
		}
		return fallback
	}
	switch e.name {
	case "t":
		tex.Write(e.text)
	case "f":
		if setting("type", "") == "noBar" {
			group("", "num")
			group(`\atop`, "den")
		} else {
			group(`\frac`, "num")
			group("", "den")
		}
	case "sSup", "sSub", "sSubSup":
		group("", "e")
		group("_", "sub")
		group("^", "sup")
	case "sPre":
		group("{}_", "sub")
		group("^", "sup")
		group("", "e")
	case "limLow":
		group("", "e")
		group("_", "lim")
	case "limUpp":
		group("", "e")
		group("^", "lim")
	case "nary":
		tex.WriteString(setting("chr", "∫"))
		group("_", "sub")
		group("^", "sup")
		group("", "e")
	case "rad":
		tex.WriteString(`\sqrt`)
		if len(e.child("deg").find("t")) > 0 {
			group("[", "deg")
			tex.WriteString("]")
		}
		group("", "e")
	case "func":
		writeTeX(tex, e.child("fName"))
		group(" ", "e")
	case "bar":
		group(`\overline`, "e")
	case "acc":
		accents := map[string]string{
			"\u0303": `\tilde`, "\u0304": `\bar`, "\u0305": `\bar`, "\u0307": `\dot`, "\u20d7": `\vec`,
		}
		group(cmp.Or(accents[setting("chr", "")], `\hat`), "e")
	case "d":
		braces := strings.NewReplacer("{", `\{`, "}", `\}`)
		tex.WriteString(braces.Replace(setting("begChr", "(")))
		joined(e, "e", cmp.Or(firstChar(setting("sepChr", "|")), " "))
		tex.WriteString(braces.Replace(setting("endChr", ")")))
	case "m":
		tex.WriteString(`\begin{matrix}`)
		joined(e, "mr", ` \\ `)
		tex.WriteString(`\end{matrix}`)
	case "mr":
		joined(e, "e", " & ")
	case "eqArr":
		joined(e, "e", ` \\ `)
	default:
		for _, child := range e.children {
			writeTeX(tex, child)
		}
	}
}

func firstChar(text string) string {
	for _, char := range text {
		return string(char)
	}
	return ""
}
