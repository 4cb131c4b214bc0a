package arena

// Deeds is what a fighter has done in a match.
type Deeds struct {
	Kills     int `json:"kills"`
	Monsters  int `json:"monsters"`
	Attacks   int `json:"attacks"`
	Damage    int `json:"damage"`
	Blocks    int `json:"blocks"`
	Mended    int `json:"mended"`
	Looted    int `json:"looted"`
	Steps     int `json:"steps"`
	Signals   int `json:"signals"`
	Betrayals int `json:"betrayals"`
	Missed    int `json:"missed"`
}

// Title is an epithet, and what earns it.
type Title struct {
	Epithet, For string
	earned       func(Deeds) bool
}

// Titles are tried in order. A fighter has the first that fits.
var Titles = []Title{
	{"the Faithless", "attacking after a signal of peace", func(d Deeds) bool { return d.Betrayals > 0 }},
	{"the Absent", "missing 3 deadlines", func(d Deeds) bool { return d.Missed >= 3 }},
	{"the Terrible", "felling 3 fighters", func(d Deeds) bool { return d.Kills >= 3 }},
	{"the Hunter", "slaying 2 monsters", func(d Deeds) bool { return d.Monsters >= 2 }},
	{"the Unmoved", "stopping 3 attacks with a shield", func(d Deeds) bool { return d.Blocks >= 3 }},
	{"the Bloodied", "felling a fighter", func(d Deeds) bool { return d.Kills > 0 }},
	{"the Patched", "mending 10 health", func(d Deeds) bool { return d.Mended >= 10 }},
	{"the Magpie", "taking 4 items", func(d Deeds) bool { return d.Looted >= 4 }},
	{"the Loud", "sending 4 signals", func(d Deeds) bool { return d.Signals >= 4 }},
	{"the Skittish", "taking 6 steps and never attacking", func(d Deeds) bool { return d.Steps >= 6 && d.Attacks == 0 }},
	{"the Scrapper", "dealing any damage", func(d Deeds) bool { return d.Damage > 0 }},
}

// Title is the epithet that the deeds earn.
func (d Deeds) Title() string {
	for _, title := range Titles {
		if title.earned(d) {
			return title.Epithet
		}
	}
	return "the Untried"
}
