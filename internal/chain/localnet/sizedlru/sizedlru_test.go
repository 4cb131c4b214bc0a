package sizedlru

import "testing"

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	c := New[string, bool](10)
	holds := func(want string) {
		t.Helper()
		got := ""
		for _, key := range c.items.Keys() {
			got += key
		}
		if got != want {
			t.Errorf("holds %q, want %q", got, want)
		}
	}
	c.Add("a", true, 4)
	c.Add("b", true, 4)
	c.Add("b", true, 5) // Only the new size counts.
	holds("ab")
	c.Get("a")
	c.Add("c", true, 2)
	holds("ac")
	c.Add("d", true, 11)
	holds("")
	c.Add("e", true, 10)
	holds("e")
}
