package dashboard

import "slices"

// WorldPatterns are those of the pages that only the node which writes the worlds can build.
func WorldPatterns() (patterns []string) {
	var s site
	for _, route := range slices.Concat(s.cityRoutes(), s.arenaRoutes()) {
		patterns = append(patterns, route.Method+" "+route.Pattern)
	}
	return patterns
}
