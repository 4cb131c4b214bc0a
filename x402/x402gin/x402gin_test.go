package x402gin_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/x402gin"
)

func TestProtect(t *testing.T) {
	gin.SetMode(gin.ReleaseMode)
	m := x402test.Start(t)
	var logged, runs, sales int
	router := gin.New()
	router.Use(func(c *gin.Context) { c.Next(); logged = c.Writer.Status() })
	paid := router.Group("/", x402gin.Protect(m.Paywall(t, x402.PaywallConfig{}), x402.Route{Offer: m.Offer}), func(*gin.Context) { runs++ })

	for name, c := range map[string]struct {
		handler gin.HandlerFunc
		status  int
		body    string
	}{
		"json": {func(c *gin.Context) {
			claim, _ := x402.ClaimOf(c.Request.Context())
			body, _ := io.ReadAll(c.Request.Body)
			c.JSON(http.StatusCreated, []string{c.Param("id"), string(body), claim.Payer})
		}, 201, `["7","figs","` + m.Buyer.Address() + `"]`},
		"status":  {func(c *gin.Context) { c.Status(http.StatusNoContent) }, 204, ""},
		"decline": {func(c *gin.Context) { c.AbortWithStatus(http.StatusUnprocessableEntity) }, 422, ""},
		"panic": {func(c *gin.Context) {
			c.String(http.StatusOK, "secret")
			c.Writer.Flush()
			panic("a bug")
		}, 500, `{"error":"the seller failed; nothing was charged"}` + "\n"},
		"hijack": {func(c *gin.Context) {
			if _, _, err := http.NewResponseController(c.Writer).Hijack(); err != nil {
				c.Status(http.StatusNotImplemented)
			}
		}, 501, ""},
	} {
		paid.Any("/"+name+"/:id", c.handler)
		t.Run(name, func(t *testing.T) {
			serve := func(method string, payment ...x402.Payment) *httptest.ResponseRecorder {
				r, w := httptest.NewRequest(method, "/"+name+"/7", strings.NewReader("figs")), httptest.NewRecorder()
				for _, p := range payment {
					if err := p.Attach(r.Header); err != nil {
						t.Fatal(err)
					}
				}
				router.ServeHTTP(w, r)
				return w
			}
			runs = 0
			for _, method := range []string{http.MethodPost, http.MethodHead} {
				if w := serve(method); w.Code != http.StatusPaymentRequired || runs != 0 {
					t.Fatalf("an unpaid %s gives %d after %d runs", method, w.Code, runs)
				}
			}
			payment, calls := m.Sign(t), 1
			if c.status < 300 {
				sales, calls = sales+1, 2 // The second gets the stored reply.
			}
			for range calls {
				if w := serve(http.MethodPost, payment); w.Code != c.status || w.Body.String() != c.body || logged != c.status || runs != 1 {
					t.Errorf("got %d %q, logged as %d, after %d runs", w.Code, w.Body, logged, runs)
				}
			}
			m.WantTransfers(t, int64(sales))
		})
	}
}
