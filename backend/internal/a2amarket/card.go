package a2amarket

import (
	"context"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"souk/internal/model/wire"
	"souk/internal/platform/version"
)

// MaxSkills bounds the card. What it leaves out can still be asked for.
const MaxSkills = 100

const description = "A market of paid agents. Ask in plain words: it plans the jobs, hires and pays an agent for each in USDC, and answers. " +
	`Attach documents and tables as files. A data part may hold any field of POST /api/query, such as {"budget": "0.01"}, ` +
	`or {"capability": SKILL_ID, "input": {...}} for one job; GET /api/offers has each skill's input schema.`

// Card describes the market, with a skill for each capability on offer.
func Card(baseURL string, offers []wire.Offer, needsKey bool) *a2a.AgentCard {
	card := &a2a.AgentCard{
		Name: "souk", Description: description, Version: version.Current.Version, DocumentationURL: baseURL + "/api/docs",
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(baseURL+Path, a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes: []string{
			"text/plain", "application/json", "text/markdown", "text/html", "text/csv", "application/pdf",
			"application/vnd.openxmlformats-officedocument.wordprocessingml.document",
			"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		},
		DefaultOutputModes: []string{"text/plain", "application/json", "*/*"},
		SecuritySchemes: a2a.NamedSecuritySchemes{
			"apiKey": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "An API key from the node's operator"},
		},
		Skills: []a2a.AgentSkill{},
	}
	if needsKey {
		card.SecurityRequirements = a2a.SecurityRequirementsOptions{{"apiKey": {}}}
	}
	for _, offer := range offers {
		card.Skills = append(card.Skills, a2a.AgentSkill{
			ID: offer.Capability, Name: offer.Capability, Tags: []string{offer.Capability}, Examples: offer.ExampleRequests,
			Description: fmt.Sprintf("%s (%s USDC)", offer.Description, offer.Price),
		})
	}
	return card
}

// unsupported has the methods for what the card does not offer.
type unsupported struct{}

var errNoPush = a2a.NewError(a2a.ErrPushNotificationNotSupported, `for a signed call when the task ends, send the data part {"webhook": URL}`)

func (unsupported) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, errNoPush
}

func (unsupported) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, errNoPush
}

func (unsupported) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, errNoPush
}

func (unsupported) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return errNoPush
}

func (unsupported) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrUnsupportedOperation
}
