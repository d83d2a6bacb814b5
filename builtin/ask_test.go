package builtin_test

import (
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

const aiAsk = "builtin-ai-ask"

func TestLongPageIsCutForTheModel(t *testing.T) {
	r := newRig(t, "SIBYL_AI_PROVIDER=openai", anyModel, "AI_CONTEXT_TOKENS=1024")
	r.answer(answer{body: `{"choices": [{"message": {"content": "Yes"}}]}`})
	page := strings.Repeat("Words about nothing much at all, to fill the page.\n\n", 500) + "## Bats\n\nBats sleep by day."
	r.mustCall(aiAsk, abi.Input{Query: "when do bats sleep", Content: page})
	testenv.Holds(t, r.sent(), "Bats sleep by day.")
	testenv.Holds(t, r.warnings, "cut to its most relevant passages")
	testenv.Equal(t, len(r.Seen()[0].Body) < 4000, true)
}

func TestPageThatNeverFitsTheModel(t *testing.T) {
	r := newRig(t, "SIBYL_AI_PROVIDER=ollama", anyModel)
	r.answer(answer{status: 400, body: `{"error": "the input length exceeds the context length"}`})
	_, err := r.call(aiAsk, abi.Input{Query: "bats", Content: strings.Repeat("Bats sleep by day.\n\n", 1000)})
	testenv.Fails(t, err, abi.CodeLimitExceeded, "do not fit", "AI_CONTEXT_TOKENS")
	testenv.Equal(t, len(r.Seen()), 5)
}

func TestThinkingMayUseUpTheAnswersTokens(t *testing.T) {
	for variable, sent := range map[string]string{"": `"max_tokens":8192`, "ANTHROPIC_MAX_TOKENS=300": `"max_tokens":300,`} {
		r := newRig(t, "SIBYL_AI_PROVIDER=anthropic", anyModel, variable)
		r.answer(answer{body: `{"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}`})
		_, err := r.call(aiAsk, anyInput)
		testenv.Fails(t, err, abi.CodeFetchFailed, "its thinking counts too", "raise ANTHROPIC_MAX_TOKENS")
		testenv.Holds(t, r.sent(), sent)
	}
}
