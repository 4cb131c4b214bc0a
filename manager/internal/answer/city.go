package answer

import (
	"fmt"
	"strings"

	"souk/internal/model/capability"
)

func cityNewsTitle(in input) string {
	if in.Topic == "" {
		return "news from the city"
	}
	return "news on " + line(in.Topic) + " from the city"
}

// cityNewsResult gives the source once, with the link to the latest item.
func cityNewsResult(in input, out capability.NewsOutput) string {
	lines := []string{"The " + cityNewsTitle(in) + ":"}
	for i, item := range out.Items[:min(len(out.Items), capability.MaxNewsItems)] {
		lines = append(lines, fmt.Sprintf("%d. %s (%s)", i+1, line(item.Title), when(item.PublishedAt)))
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\nSource: %s, %s", line(out.Items[0].Source), link(out.Items[0].URL))
}
