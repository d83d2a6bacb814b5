package extract

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// A mark is something that an element's tag, role, id or classes suggest that it is.
type mark uint8

const (
	tagMain mark = iota
	tagArticle
	tagNav
	tagHeader
	tagFooter
	tagAside
	tagForm
	tagList
	tagTable
	tagQuote
	tagFigure
	tagCaption
	tagSection
	tagDialog
	tagCode
	tagLink
	namedMenu
	namedHeader
	namedFooter
	namedSidebar
	namedWidget
	namedComment
	namedRelated
	namedShare
	namedAdvert
	namedConsent
	namedPopup
	namedSignup
	namedCrumbs
	namedMeta
	namedAuthor
	namedSignature
	namedButton
	namedFilter
	namedContents
	namedContent
	namedArticle
	namedPost
	namedProduct
	namedPrice
	namedDescription
	namedCard
	namedReview
	namedPanel
	namedSlider
	namedHero
	namedTitle
	namedCaption
	namedNote
	namedHidden
	markCount
)

// marks is a set.
type marks uint64

func setOf(list ...mark) (set marks) {
	for _, m := range list {
		set |= 1 << m
	}
	return set
}

func (set marks) has(list ...mark) bool { return set&setOf(list...) != 0 }

// vocabulary gives the tags and roles of a tag mark, and the words in the names of a named mark.
var vocabulary = [markCount]string{
	tagMain: "main", tagArticle: "article", tagNav: "nav navigation menu menubar search tablist", tagHeader: "header banner",
	tagFooter: "footer contentinfo", tagAside: "aside complementary", tagForm: "form fieldset", tagList: "ul ol dl", tagTable: "table",
	tagQuote: "blockquote", tagFigure: "figure", tagCaption: "figcaption", tagSection: "section", tagDialog: "dialog alertdialog",
	tagCode: "pre", tagLink: "a",

	namedMenu:    "nav navbar navigation menu menus submenu megamenu subnav topnav dropdown topbar toolbar skip pagination pager paging",
	namedHeader:  "header masthead head",
	namedFooter:  "footer foot copyright colophon legal disclaimer disclosure",
	namedSidebar: "sidebar aside rail side secondary sidenav",
	namedWidget:  "widget widgets",
	namedComment: "comment comments commentlist disqus respond discussion",
	namedRelated: "related recommended recommendations recommendation similar popular trending " +
		"recent latest more next prev previous upsell recirc teaser outbrain taboola",
	namedShare:       "share sharing social sharedaddy follow facebook twitter print",
	namedAdvert:      "ad ads advert advertisement sponsor sponsored promo promotion banner",
	namedConsent:     "cookie cookies consent gdpr privacy onetrust cmp",
	namedPopup:       "modal popup overlay dialog drawer offcanvas lightbox tooltip popover cart minicart",
	namedSignup:      "newsletter subscribe subscription signup login register cta form contact optin",
	namedCrumbs:      "breadcrumb breadcrumbs crumbs",
	namedMeta:        "meta metadata date time timestamp published tags tag category categories stats count",
	namedAuthor:      "author byline user username poster creator bio profile member avatar",
	namedSignature:   "signature sig",
	namedButton:      "btn button buttons actions action controls vote reactions",
	namedFilter:      "filter filters facet facets sort refinement search",
	namedContents:    "toc contents",
	namedContent:     "content main body text primary",
	namedArticle:     "article entry story prose markdown richtext rte wysiwyg blog documentation docs doc articlebody",
	namedPost:        "post posts message reply answer question topic thread forum postbody cooked",
	namedProduct:     "product products pdp collection",
	namedPrice:       "price pricing prices",
	namedDescription: "description desc details detail features feature specs specification specifications overview summary excerpt intro",
	namedCard:        "card cards item items tile grid list listing results result",
	namedReview:      "review reviews testimonial testimonials rating",
	namedPanel:       "accordion faq faqs tab tabs tabbed tabpanel panel pane collapse collapsible toggle spoiler",
	namedSlider:      "carousel slider slide swiper slick gallery",
	namedHero:        "hero",
	namedTitle:       "title heading headline name",
	namedCaption:     "caption credit credits image photo media video",
	namedNote:        "admonition callout note warning tip caution important danger alert footnote footnotes endnotes",
	namedHidden:      "hidden hide mobile invisible none",
}

type lexicon struct{ tags, names map[string]marks }

var readVocabulary = sync.OnceValue(func() lexicon {
	l := lexicon{map[string]marks{}, map[string]marks{}}
	for m, words := range vocabulary {
		table := l.names
		if mark(m) < namedMenu {
			table = l.tags
		}
		for word := range strings.FieldsSeq(words) {
			table[word] |= 1 << m
		}
	}
	return l
})

// maxNameBytes bounds how much of an attribute is read for words.
const maxNameBytes = 300

func (l lexicon) marksOf(n *html.Node) marks {
	set := l.tags[n.Data]
	for _, a := range n.Attr {
		switch a.Key {
		case "role":
			set |= l.tags[a.Val] | l.inName(a.Val)
		case "class", "id", "itemprop", "data-testid", "aria-label":
			set |= l.inName(a.Val[:min(len(a.Val), maxNameBytes)])
		case "aria-hidden":
			if a.Val == "true" {
				set |= 1 << namedHidden
			}
		}
	}
	if n.DataAtom == 0 {
		set |= l.inName(n.Data)
	}
	return set
}

// inName looks up each word of a name in kebab, snake or camel case.
func (l lexicon) inName(name string) (set marks) {
	word := make([]byte, 0, 32)
	afterLower := false
	for i := range len(name) {
		c := name[i]
		isLower, isUpper := 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z'
		if !isLower && (!isUpper || afterLower) && len(word) > 0 {
			set, word = set|l.names[string(word)], word[:0]
		}
		if afterLower = isLower; isLower || isUpper {
			word = append(word, c|0x20)
		}
	}
	return set | l.names[string(word)]
}
