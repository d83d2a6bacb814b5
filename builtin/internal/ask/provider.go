package ask

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin/internal/service"
)

// A provider is a service that runs models.
type provider struct {
	service.Service
	// contextTokens is the default size of its models' context.
	contextTokens int
	request       func(chat) service.Request
	// limitsAnswer says that each request must bound the answer's length.
	limitsAnswer bool
	// mayCutPrompt says that the server may drop what does not fit its model's context, and not say so.
	// Ollama does that when it is asked by OpenAI's or Anthropic's protocol.
	mayCutPrompt bool
}

// A chat is one request to a model.
type chat struct {
	model, system, user         string
	contextTokens, answerTokens int
}

func (c chat) messages() []map[string]string {
	return []map[string]string{{"role": "system", "content": c.system}, {"role": "user", "content": c.user}}
}

func providerOf(variable func(string) string) (p provider, isKnown bool) {
	switch strings.ToLower(strings.TrimSpace(variable(providerVariable))) {
	case "openai":
		p = hosted("OpenAI", "https://api.openai.com/v1", variable)
		p.KeyOptional = variable(p.BaseVariable) != "" // A server of one's own may need none.
		return p, true
	case "openrouter":
		return hosted("OpenRouter", "https://openrouter.ai/api/v1", variable), true
	case "anthropic":
		return anthropic(variable), true
	case "ollama":
		return ollama(variable), true
	}
	return provider{}, false
}

// hosted returns a provider that has a key, and speaks OpenAI's protocol.
func hosted(name, base string, variable func(string) string) provider {
	prefix := strings.ToUpper(name)
	return provider{
		Service: service.Service{
			Name: name, Base: base, BaseVariable: prefix + "_BASE_URL", KeyVariable: prefix + "_API_KEY", Billed: true,
		},
		contextTokens: 100_000,
		mayCutPrompt:  variable(prefix+"_BASE_URL") != "",
		request: func(c chat) service.Request {
			return service.Request{Path: "/chat/completions", Body: map[string]any{"model": c.model, "messages": c.messages()}}
		},
	}
}

func anthropic(variable func(string) string) provider {
	p := hosted("Anthropic", "https://api.anthropic.com", variable)
	p.KeyHeader, p.limitsAnswer = "x-api-key", true
	// Its own clients take the base without the version, and Sibyl's with it.
	path := "/v1/messages"
	if strings.HasSuffix(strings.TrimRight(variable(p.BaseVariable), "/"), "/v1") {
		path = "/messages"
	}
	p.request = func(c chat) service.Request {
		body := map[string]any{
			"model": c.model, "max_tokens": c.answerTokens, "system": c.system, "messages": c.messages()[1:],
		}
		return service.Request{Path: path, Body: body, Header: map[string]string{"anthropic-version": "2023-06-01"}}
	}
	return p
}

func ollama(variable func(string) string) provider {
	s := service.Service{Name: "Ollama", Base: "http://localhost:11434/api", BaseVariable: "OLLAMA_BASE_URL"}
	path := "/chat"
	if base := strings.TrimRight(variable(s.BaseVariable), "/"); base != "" && !strings.HasSuffix(base, "/api") {
		path = "/api/chat"
	}
	return provider{Service: s, contextTokens: 8192, request: func(c chat) service.Request {
		return service.Request{Path: path, Body: map[string]any{
			"model": c.model, "messages": c.messages(), "stream": false,
			"options": map[string]int{"num_ctx": c.contextTokens},
			// Otherwise it cuts a prompt that is too long for the model, and does not say so.
			"truncate": false,
		}}
	}}
}

func modelNeeds(variable func(string) string) abi.Permissions {
	p, _ := providerOf(variable)
	return p.Needs(variable)
}

// A completion is what a model said.
type completion struct {
	text string
	// isCutShort says that the model reached its limit on length.
	isCutShort bool
	// promptTokens is how much the model read, or 0 if the reply does not say.
	promptTokens int
}

// read decodes a reply in any of the providers' shapes. Each can fail with status 200.
func (p provider) read(raw service.Reply) (completion, error) {
	type message struct{ Content, Refusal string }
	var reply struct {
		Error   jsontext.Value
		Choices []struct {
			Message message
			Error   jsontext.Value
			Stop    string `json:"finish_reason"`
		}
		Content    []struct{ Type, Text string }
		Message    message
		Stop       string `json:"stop_reason"`
		DoneReason string `json:"done_reason"`
		Usage      struct {
			Prompt       int `json:"prompt_tokens"`
			Input        int `json:"input_tokens"`
			CacheRead    int `json:"cache_read_input_tokens"`
			CacheWritten int `json:"cache_creation_input_tokens"`
		}
	}
	if err := p.Decode(raw, &reply); err != nil {
		return completion{}, err
	}
	said, stop, problem := reply.Message, cmp.Or(reply.Stop, reply.DoneReason), reply.Error
	if len(reply.Choices) > 0 {
		choice := reply.Choices[0]
		said, stop = choice.Message, choice.Stop
		if isSet(choice.Error) {
			problem = choice.Error
		}
	}
	for _, block := range reply.Content {
		if block.Type == "text" {
			said.Content += block.Text
		}
	}
	usage := reply.Usage
	c := completion{
		text:         strings.TrimSpace(said.Content),
		isCutShort:   stop == "length" || stop == "max_tokens",
		promptTokens: cmp.Or(usage.Prompt, usage.Input+usage.CacheRead+usage.CacheWritten),
	}
	switch {
	case isSet(problem):
		return c, p.Failf("error", "%s", service.Complaint(problem))
	case stop == "refusal" || stop == "content_filter" || said.Refusal != "":
		return c, p.Failf("error", "the model refused to answer. %s", said.Refusal)
	case c.text == "" && c.isCutShort:
		failure := p.Failf("error", "the model reached its limit on length before it answered: its thinking counts too")
		failure.Err.Hint = p.lengthHint()
		return c, failure
	case c.text == "" || stop == "error":
		return c, p.Failf("error", "the model gave no answer")
	}
	return c, nil
}

func isSet(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// lengthHint says how to leave the model more room for its answer.
func (p provider) lengthHint() string {
	if p.limitsAnswer {
		return "raise " + answerVariable
	}
	return "the answer shares the model's context with the page: check that " + contextVariable + " is that context's size"
}
