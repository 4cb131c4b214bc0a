package market

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"souk/internal/testkit/souktest"
)

// BenchmarkAsk times the real binary from start to exit, and reports its peak memory.
//
//	go test ./test/market -run '^$' -bench Ask -benchtime 10x
func BenchmarkAsk(b *testing.B) {
	binary := souktest.Build(b)
	// ask gives the peak in megabytes. The compiled Soroban host is kept in the cache folder.
	ask := func(b *testing.B, data, cache string) float64 {
		cmd := exec.Command(binary, "ask", mainQuery, "--offline", "--data", data)
		cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache, souktest.WithCity)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	}
	usedData, usedCache := b.TempDir(), b.TempDir()
	ask(b, usedData, usedCache)
	for _, c := range []struct {
		name    string
		folders func(*testing.B) (data, cache string)
	}{
		{"first on a machine", func(b *testing.B) (string, string) { return b.TempDir(), b.TempDir() }},
		{"first in a folder", func(b *testing.B) (string, string) { return b.TempDir(), usedCache }},
		{"later", func(*testing.B) (string, string) { return usedData, usedCache }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				data, cache := c.folders(b)
				peak = max(peak, ask(b, data, cache))
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
