package core

import (
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestGrottoHTML(t *testing.T) {
	const page = `<title>T</title><ul id=u class="a b"><li>1 &amp; <b>é</b><li data-x=2><a href=/p>2</a></ul>`
	for expression, want := range map[string]string{
		`d.title + d.body.tagName`:                                                  "TBODY",
		`d.querySelectorAll("ul > li").map((li) => li.textContent)`:                 "1 & é,2",
		`d.querySelector("b").closest("ul") === d.getElementById("u")`:              "true",
		`d.querySelector("li + li").getAttribute("data-x")`:                         "2",
		`[d.querySelector("p"), d.body.getAttribute("x")].every((v) => v === null)`: "true",
		`d.querySelector("li").innerHTML`:                                           "1 &amp; <b>é</b>",
		`d.querySelector(".a.b").children.length`:                                   "2",
		`d.querySelector("ul").querySelector("ul")`:                                 "null",
		`(d.querySelector("li:has(b)").remove(), d.body.textContent)`:               "2",
		`toMarkdown(d.querySelector("ul"), "https://example.com/")`:                 "- 1 & **é**\n- [2](https://example.com/p)",
		`await (async () => d.querySelector("li["))().catch((e) => e.name)`:         "SyntaxError",
	} {
		w := newWorld(t)
		w.add("p", "", "main.js", `import { parseHTML, toMarkdown } from "grotto:html";`+
			testenv.Plugin("p", abi.KindParse, "const d = parseHTML(input); return `${"+expression+"}`"))
		testenv.Equal(t, w.mustCall(Request{Plugin: "p", Input: abi.Input{Content: page}}).Text, want)
	}
}

func TestCostlySelectorIsCharged(t *testing.T) {
	w := newWorld(t)
	w.add("p", `{"limits": {"cpuMs": 300}}`, "main.js", `import { parseHTML } from "grotto:html";`+testenv.Plugin("p", abi.KindSearch,
		`parseHTML("<div>".repeat(400) + "<i></i>".repeat(50000)).querySelectorAll("p div div div div div div i, :has(:has(:has(:has(p))))")`))
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodeCPULimit)
}

func TestKeptSelectorsAreCharged(t *testing.T) {
	const body = `const page = parseHTML("<p>");
		for (let count = 0; count < 256; count++) page.querySelector("a,".repeat(2000) + "b" + count);`
	w := newWorld(t)
	source := `import { parseHTML } from "grotto:html";` + testenv.Plugin("p", abi.KindSearch, body)
	w.add("p", `{"limits": {"memoryMiB": 16}}`, "main.js", source)
	_, err := w.search("p")
	testenv.Fails(t, err, abi.CodeMemoryLimit)
}
