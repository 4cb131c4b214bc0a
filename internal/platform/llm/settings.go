package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"souk/internal/platform/safehttp"
)

const (
	openAI    = "openai"
	anthropic = "anthropic"

	legacyLimitField  = "max_tokens"
	currentLimitField = "max_completion_tokens"

	defaultTimeout = time.Minute
	// localContextTokens is Ollama's default window. It drops the start of a longer prompt without a word.
	localContextTokens  = 4096
	hostedContextTokens = 32768
	leastContextTokens  = 2048
)

var providerDefaults = map[string]struct{ baseURL, model string }{
	openAI:    {"https://api.openai.com/v1", "gpt-4o-mini"},
	anthropic: {"https://api.anthropic.com/v1", "claude-haiku-4-5"},
}

// FromEnv makes the model that the LLM_* variables describe. With no key, address or model among them it returns nil.
func FromEnv(getenv func(string) string, client *http.Client) (*Model, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	key, address, name := get("LLM_API_KEY"), get("LLM_BASE_URL"), get("LLM_MODEL")
	if key+address+name == "" {
		return nil, nil
	}
	provider := strings.ToLower(cmp.Or(get("LLM_PROVIDER"), openAI))
	defaults, known := providerDefaults[provider]
	if !known {
		return nil, fmt.Errorf("LLM_PROVIDER must be openai (any compatible server, Ollama and DeepSeek too) or anthropic, not %.40q", provider)
	}
	if key == "" && address == "" {
		return nil, fmt.Errorf("LLM_MODEL is set, but neither LLM_API_KEY nor LLM_BASE_URL says where to reach %.60q", name)
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("LLM_API_KEY holds a control character")
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(address, defaults.baseURL), "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("LLM_BASE_URL must be an http or https URL, such as http://127.0.0.1:11434/v1")
	}
	base.Path = cmp.Or(base.Path, "/v1")

	model := &Model{
		provider: provider, baseURL: base.String(), name: cmp.Or(name, defaults.model), key: key, client: safehttp.WithoutRedirects(cmp.Or(client, http.DefaultClient)),
		timeout: defaultTimeout, contextTokens: hostedContextTokens, limitField: legacyLimitField, jsonMode: true,
	}
	if safehttp.IsLoopback(base.Hostname()) {
		model.contextTokens = localContextTokens
	}
	if model.baseURL == providerDefaults[openAI].baseURL {
		model.limitField = currentLimitField
	}
	// DeepSeek's models think by default, often past the timeout. Other servers refuse the field that stops it.
	model.noThinking = base.Hostname() == "api.deepseek.com" && !strings.Contains(model.name, "reasoner")
	if err := model.tune(get); err != nil {
		return nil, err
	}
	return model, nil
}

// tune applies the settings on which servers disagree.
func (m *Model) tune(get func(string) string) error {
	settings := []struct {
		name, want string
		apply      func(value string) bool
	}{
		{"LLM_TEMPERATURE", "a number from 0 to 2", func(value string) bool {
			temperature, err := strconv.ParseFloat(value, 64)
			m.temperature = &temperature
			return err == nil && temperature >= 0 && temperature <= 2
		}},
		{"LLM_MAX_TOKENS_FIELD", legacyLimitField + " or " + currentLimitField, func(value string) bool {
			m.limitField = value
			return value == legacyLimitField || value == currentLimitField
		}},
		{"LLM_JSON_MODE", "true or false", func(value string) bool {
			var err error
			m.jsonMode, err = strconv.ParseBool(value)
			return err == nil
		}},
		{"LLM_CONTEXT_TOKENS", "a whole number from 2048 to 2000000", func(value string) bool {
			var err error
			m.contextTokens, err = strconv.Atoi(value)
			return err == nil && m.contextTokens >= leastContextTokens && m.contextTokens <= 2_000_000
		}},
		{"LLM_TIMEOUT", "a duration such as 90s, of at most 10m", func(value string) bool {
			var err error
			m.timeout, err = time.ParseDuration(value)
			return err == nil && m.timeout > 0 && m.timeout <= 10*time.Minute
		}},
	}
	for _, setting := range settings {
		if value := get(setting.name); value != "" && !setting.apply(value) {
			return fmt.Errorf("%s must be %s, not %.40q", setting.name, setting.want, value)
		}
	}
	return nil
}
