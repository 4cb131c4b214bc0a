// Package llm asks a language model for text, through langchaingo, within bounds on time and size.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tmc/langchaingo/llms"
	anthropicllm "github.com/tmc/langchaingo/llms/anthropic"
	openaillm "github.com/tmc/langchaingo/llms/openai"

	"souk/internal/platform/plaintext"
)

const (
	// bytesPerToken is low for English, so that a prompt sized by it fits.
	bytesPerToken     = 3
	maxReplyTokens    = 4096
	maxThinkingTokens = 16384
	maxErrorRunes     = 300
)

// ErrNoAnswer reports a reply that is empty, or all reasoning.
var ErrNoAnswer = errors.New("the reply holds no answer")

var errCutOff = errors.New("the reply was cut off")

// Model is a model on an OpenAI-compatible or Anthropic server. It is safe for concurrent use.
type Model struct {
	provider, baseURL, name, key string
	client                       *http.Client

	timeout       time.Duration
	contextTokens int
	limitField    string
	jsonMode      bool
	noThinking    bool
	// temperature is left to the server when nil, since some models refuse any but their own.
	temperature *float64
}

// Name is the model's name on its server.
func (m *Model) Name() string {
	return m.name
}

// MaxPromptBytes is how long the system text and the prompt may be together, and still leave room for a reply.
func (m *Model) MaxPromptBytes() int {
	return (m.contextTokens - m.replyTokens()) * bytesPerToken
}

func (m *Model) replyTokens() int {
	return min(m.contextTokens/4, maxReplyTokens)
}

// Complete returns the model's reply, without its reasoning. The key never appears in an error.
func (m *Model) Complete(ctx context.Context, system, prompt string) (string, error) {
	return m.complete(ctx, system, prompt)
}

// CompleteJSON is Complete for a prompt that asks for a JSON object. Not every server obeys: read it with FindJSON.
func (m *Model) CompleteJSON(ctx context.Context, system, prompt string) (string, error) {
	if m.jsonMode {
		return m.complete(ctx, system, prompt, llms.WithJSONMode())
	}
	return m.complete(ctx, system, prompt)
}

func (m *Model) complete(ctx context.Context, system, prompt string, options ...llms.CallOption) (string, error) {
	if size := len(system) + len(prompt); size > m.MaxPromptBytes() {
		return "", fmt.Errorf("a prompt of %d bytes does not fit in %d tokens (LLM_CONTEXT_TOKENS)", size, m.contextTokens)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout, fmt.Errorf("no reply within %s (LLM_TIMEOUT)", m.timeout))
	defer cancel()

	limit := m.replyTokens()
	text, err := m.answer(ctx, system, prompt, limit, options)
	// Thinking counts against the limit, so a model that ran out gets one more try, with the room that the window has left.
	if room := min(m.contextTokens-(len(system)+len(prompt))/bytesPerToken, maxThinkingTokens); errors.Is(err, errCutOff) && room > limit {
		first := err
		if text, err = m.answer(ctx, system, prompt, room, options); err != nil && !errors.Is(err, errCutOff) {
			return "", fmt.Errorf("%w, and then: %w", first, err)
		}
	}
	return text, err
}

func (m *Model) answer(ctx context.Context, system, prompt string, limit int, options []llms.CallOption) (string, error) {
	call := &exchange{model: m}
	response, err := m.generate(ctx, call, system, prompt, append(options, llms.WithMaxTokens(limit)))
	if err != nil {
		return "", m.redact(cmp.Or(context.Cause(ctx), call.failure, err))
	}
	// Anthropic's content blocks arrive as one choice each, and a block of thinking as an empty one.
	var reply strings.Builder
	for _, choice := range response.Choices {
		if choice.StopReason == "length" || choice.StopReason == "max_tokens" {
			return "", fmt.Errorf("%w at %d tokens", errCutOff, limit)
		}
		reply.WriteString(choice.Content)
	}
	text := dropReasoning(reply.String())
	if text == "" {
		return "", ErrNoAnswer
	}
	return text, nil
}

func (m *Model) generate(ctx context.Context, call *exchange, system, prompt string, options []llms.CallOption) (response *llms.ContentResponse, err error) {
	defer func() {
		// langchaingo follows null entries in a malformed reply.
		if recover() != nil {
			err = errors.New("the reply is malformed")
		}
	}()
	// The clients require a key, which local servers ignore.
	key := cmp.Or(m.key, "none")
	var client llms.Model
	if m.provider == anthropic {
		client, err = anthropicllm.New(anthropicllm.WithToken(key), anthropicllm.WithModel(m.name),
			anthropicllm.WithBaseURL(m.baseURL), anthropicllm.WithHTTPClient(call))
	} else {
		client, err = openaillm.New(openaillm.WithToken(key), openaillm.WithModel(m.name), openaillm.WithOrganization(""),
			openaillm.WithBaseURL(m.baseURL), openaillm.WithHTTPClient(call))
		if m.limitField == legacyLimitField {
			options = append(options, openaillm.WithLegacyMaxTokensField())
		}
	}
	if err != nil {
		return nil, err
	}
	messages := []llms.MessageContent{
		llms.TextParts(llms.ChatMessageTypeSystem, system),
		llms.TextParts(llms.ChatMessageTypeHuman, prompt),
	}
	return client.GenerateContent(ctx, messages, options...)
}

// redact makes an error fit to show. Servers quote the key that they refuse.
func (m *Model) redact(err error) error {
	message := plaintext.Clean(err.Error())
	if m.key != "" {
		message = strings.ReplaceAll(message, m.key, "[key]")
	}
	return errors.New(plaintext.Line(message, maxErrorRunes))
}
