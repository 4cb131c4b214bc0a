package interop

import (
	"testing"

	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }
