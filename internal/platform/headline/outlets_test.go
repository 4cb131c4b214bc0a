package headline

import "testing"

func TestOutletsByNameOrDomain(t *testing.T) {
	for name, link := range map[string]string{
		"the BBC": "https://www.bbc.co.uk/a", "bbc.com": "https://www.bbc.co.uk/a", "NYT": "https://nytimes.com/a",
		"Reuters": "https://uk.reuters.com/a", "the Washington Post": "https://www.washingtonpost.com/a",
	} {
		if o := FindOutlet(name); !o.Published(link, "") || o.Published("https://notbbc.com/a", "Other") {
			t.Errorf("%s is %+v", name, o)
		}
	}
}
