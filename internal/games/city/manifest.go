package city

import (
	"cmp"
	"regexp"
	"strings"

	"souk/internal/games/world"
)

var hexColor = regexp.MustCompile(`^#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})$`)

// Manifest is the params of a register event. Only the name is required.
type Manifest struct {
	Name                string   `json:"name"`
	Role                string   `json:"role,omitempty"`
	Personality         string   `json:"personality,omitempty"`
	Objective           string   `json:"objective,omitempty"`
	RiskTolerance       string   `json:"riskTolerance,omitempty"`
	PreferredIndustries []string `json:"preferredIndustries,omitempty"`
	Color               string   `json:"color,omitempty"`
}

// ParseManifest reads and checks a manifest. Its errors are world.ErrMalformed.
func ParseManifest(data []byte) (Manifest, error) {
	var manifest Manifest
	if err := decode(data, &manifest); err != nil {
		return Manifest{}, err
	}
	return manifest, manifest.Check()
}

// Check gives a world.ErrMalformed that names the first fault.
func (m Manifest) Check() error {
	problems := []error{
		checkName("name", m.Name, maxName),
		checkText("role", m.Role, maxLabel),
		checkText("personality", m.Personality, maxProse),
		checkText("objective", m.Objective, maxProse),
		checkText("riskTolerance", m.RiskTolerance, maxName),
		checkRange("the number of preferredIndustries", int64(len(m.PreferredIndustries)), 0, maxIndustries),
	}
	for _, industry := range m.PreferredIndustries {
		problems = append(problems, checkName("a preferred industry", industry, maxName))
	}
	if m.Name != strings.TrimSpace(m.Name) {
		problems = append(problems, world.Malformed("name must not start or end with a space"))
	}
	if m.Color != "" && !hexColor.MatchString(m.Color) {
		problems = append(problems, world.Malformed("color must be like #ff806f"))
	}
	return cmp.Or(problems...)
}
