package capability

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

var standard = []Spec{
	define[PriceInput, PriceOutput](Price, "PriceFeed", "the price of a coin or a currency, and conversions between them",
		`{"symbol":"XLM","currency":"USD"}`),
	define[NewsInput, NewsOutput](News, "NewsDigest", "recent headlines on a topic",
		`{"topic":"Stellar"}`),
	define[SummarizeInput, SummarizeOutput](Summarize, "Summarizer", "a summary of a text",
		`{"text":"The launch went well. Sales doubled in a week.","sentences":1}`),
	define[SentimentInput, SentimentOutput](Sentiment, "SentimentAI", "whether a text is positive, neutral or negative",
		`{"text":"The launch went brilliantly"}`),
	define[MathInput, MathOutput](Math, "MathSolver", "the value of an arithmetic expression",
		`{"expression":"17 * 23"}`),
	define[ResearchInput, ResearchOutput](Research, "DeepResearch", "a report on a topic, with its sources",
		`{"topic":"Stellar"}`),
}

func define[In, Out Checked](name, role, description, example string) Spec {
	return Spec{
		Name: name, Role: role, Description: description,
		InputSchema: schemaOf[In](),
		Example:     json.RawMessage(example),
		checkInput:  check[In],
		checkOutput: check[Out],
	}
}

func schemaOf[T any]() json.RawMessage {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(fmt.Sprintf("capability: no schema for %T: %v", *new(T), err))
	}
	schema.AdditionalProperties = nil
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("capability: encode the schema of %T: %v", *new(T), err))
	}
	return encoded
}
