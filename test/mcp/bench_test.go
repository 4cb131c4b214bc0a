package mcp

import (
	"fmt"
	"net/http"
	"testing"

	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/souktest"
)

func BenchmarkToolListAmong500Buckets(b *testing.B) {
	m, dead := startMarket(b), sellertest.Serve(b, http.NotFoundHandler())
	for i := range 500 {
		m.list(b, fmt.Sprint("agent_", i), fmt.Sprint("bucket_", i), dead)
	}
	var body string
	for b.Loop() {
		body = m.Call(b, http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body
	}
	b.ReportMetric(float64(len(souktest.Decode[struct{ Result struct{ Tools []any } }](b, body).Result.Tools)), "tools")
	b.ReportMetric(float64(len(body)), "bytes")
}
