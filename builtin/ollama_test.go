package builtin_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestRealOllama asks a real Ollama by each of its three protocols. The model is made here, and always says Yes.
func TestRealOllama(t *testing.T) {
	t.Parallel()
	program, dir, address := testenv.Program(t, "ollama"), t.TempDir(), testenv.FreeAddress(t)
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "yes.gguf"), yesModel(), 0o600))
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "Modelfile"), []byte(modelfile), 0o600))
	command := func(args ...string) *exec.Cmd {
		c := exec.Command(program, args...)
		c.Dir, c.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1"}
		return c
	}
	log := testenv.Start(t, command("serve"), address)
	if output, err := command("create", "yes").CombinedOutput(); err != nil {
		t.Fatalf("creating the model: %v\n%s", err, output)
	}
	// The model runs in a process of its own, which would outlive a server that is killed.
	t.Cleanup(func() {
		testenv.OK(t, command("stop", "yes").Run())
		testenv.Eventually(t, "the model has stopped", func() bool {
			running, err := command("ps").Output()
			return err != nil || !bytes.Contains(running, []byte("yes"))
		})
	})

	// This page is within grotto's estimate for any of the providers, but not within the model's context.
	long := strings.Repeat("Words-about-nothing-much-at-all,-to-fill-the-page.\n\n", 60) + "Bats sleep by day."
	for provider, base := range map[string]string{
		"ollama": "OLLAMA_BASE_URL=http://%s", "openai": "OPENAI_BASE_URL=http://%s/v1",
		"anthropic": "ANTHROPIC_BASE_URL=http://%s",
	} {
		t.Run(provider, func(t *testing.T) {
			r := newRig(t, "SIBYL_AI_PROVIDER="+provider, "SIBYL_MODEL_NAME=yes", fmt.Sprintf(base, address))
			r.options.Dial = testenv.Dial
			testenv.Equal(t, r.mustCall(aiAsk, abi.Input{Query: "Do bats sleep?", Content: "Bats sleep."}).Text, "Yes")
			testenv.Equal(t, r.warnings, "")

			testenv.Equal(t, r.mustCall(aiAsk, abi.Input{Query: "Do bats sleep?", Content: long}).Text, "Yes")
			testenv.Holds(t, r.warnings, "cut to its most relevant passages")

			r.variables["SIBYL_MODEL_NAME"] = "absent"
			_, err := r.call(aiAsk, abi.Input{Query: "Do bats sleep?", Content: "Bats sleep."})
			testenv.Fails(t, err, abi.CodeFetchFailed, "404", "'absent' not found")
		})
	}
	// It cut the first long prompt of each protocol that cannot forbid that, and no other.
	testenv.Equal(t, strings.Count(log(), "truncating input prompt"), 2)
}

const modelfile = `FROM ./yes.gguf
TEMPLATE "{{ .System }} {{ .Prompt }}"
PARAMETER temperature 0
PARAMETER num_thread 1
`

// yesModel returns a GGUF file of a llama with a context of 2,048 tokens, each of them one byte. Its one layer is
// all zeros, so each token alone decides the next: any byte is followed by Yes, and Yes by the end of the text.
func yesModel() []byte {
	const width = 32
	const normal, unknown, control, byteToken int32 = 1, 2, 3, 6
	words, kinds := []string{"<unk>", "<s>", "</s>", "Yes", "▁"}, []int32{unknown, control, control, normal, normal}
	const end, yes = 2, 3
	for b := range 256 {
		words, kinds = append(words, fmt.Sprintf("<0x%02X>", b)), append(kinds, byteToken)
	}
	embedding, output := make([]float32, width*len(words)), make([]float32, width*len(words))
	for token := range words {
		embedding[token*width] = 1
	}
	embedding[yes*width], embedding[yes*width+1] = 0, 1
	output[yes*width], output[end*width+1] = 10, 10
	ones := make([]float32, width)
	for i := range ones {
		ones[i] = 1
	}

	var file gguf
	file.setting("general.architecture", "llama")
	file.setting("llama.context_length", uint32(2048))
	file.setting("llama.embedding_length", uint32(width))
	file.setting("llama.feed_forward_length", uint32(width))
	file.setting("llama.block_count", uint32(1))
	file.setting("llama.attention.head_count", uint32(1))
	file.setting("llama.attention.head_count_kv", uint32(1))
	file.setting("llama.attention.layer_norm_rms_epsilon", float32(1e-5))
	file.setting("tokenizer.ggml.model", "llama")
	file.setting("tokenizer.ggml.tokens", words)
	file.setting("tokenizer.ggml.scores", make([]float32, len(words)))
	file.setting("tokenizer.ggml.token_type", kinds)
	file.setting("tokenizer.ggml.bos_token_id", uint32(1))
	file.setting("tokenizer.ggml.eos_token_id", uint32(end))
	file.tensor("token_embd", embedding, width, len(words))
	file.tensor("output", output, width, len(words))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		file.tensor(name, ones, width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		file.tensor("blk.0."+name, make([]float32, width*width), width, width)
	}
	return file.bytes()
}

// A gguf is a model file of version 3, in the making.
type gguf struct {
	settingCount, tensorCount  uint64
	settings, tensors, weights []byte
}

// ggufAlignment is that of the weights, and of each tensor among them.
const ggufAlignment = 32

// appendGGUF appends values in little-endian order, and a string after its length.
func appendGGUF(data []byte, values ...any) []byte {
	for _, value := range values {
		if text, isText := value.(string); isText {
			data = append(binary.LittleEndian.AppendUint64(data, uint64(len(text))), text...)
		} else {
			data, _ = binary.Append(data, binary.LittleEndian, value) // Each value has a fixed size.
		}
	}
	return data
}

func (g *gguf) setting(key string, value any) {
	const typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9
	g.settingCount++
	switch value := value.(type) {
	case uint32:
		g.settings = appendGGUF(g.settings, key, typeUint32, value)
	case float32:
		g.settings = appendGGUF(g.settings, key, typeFloat32, value)
	case string:
		g.settings = appendGGUF(g.settings, key, typeString, value)
	case []int32:
		g.settings = appendGGUF(g.settings, key, typeArray, typeInt32, uint64(len(value)), value)
	case []float32:
		g.settings = appendGGUF(g.settings, key, typeArray, typeFloat32, uint64(len(value)), value)
	case []string:
		g.settings = appendGGUF(g.settings, key, typeArray, typeString, uint64(len(value)))
		for _, text := range value {
			g.settings = appendGGUF(g.settings, text)
		}
	}
}

// tensor adds 32-bit weights. Their size must be a multiple of ggufAlignment.
func (g *gguf) tensor(name string, weights []float32, dimensions ...int) {
	const tensorFloat32 uint32 = 0
	g.tensorCount++
	g.tensors = appendGGUF(g.tensors, name+".weight", uint32(len(dimensions)))
	for _, size := range dimensions {
		g.tensors = appendGGUF(g.tensors, uint64(size))
	}
	g.tensors = appendGGUF(g.tensors, tensorFloat32, uint64(len(g.weights)))
	g.weights = appendGGUF(g.weights, weights)
}

func (g *gguf) bytes() []byte {
	data := appendGGUF([]byte("GGUF"), uint32(3), g.tensorCount, g.settingCount, g.settings, g.tensors)
	for len(data)%ggufAlignment != 0 {
		data = append(data, 0)
	}
	return append(data, g.weights...)
}
