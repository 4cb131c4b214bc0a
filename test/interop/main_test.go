package interop

import (
	"testing"

	"souk/internal/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }
