package escrow_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/gin-gonic/gin"

	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/escrow"
	"souk/x402/x402gin"
)

func (s *shop) serveByGin(handlers ...gin.HandlerFunc) {
	router := gin.New()
	router.Use(func(c *gin.Context) { c.Set("tone", "loud") })
	router.POST("/:task", handlers...)
	s.handler.Store(new(http.Handler(router)))
}

func init() { gin.SetMode(gin.ReleaseMode) }

func TestAGinHandlerWorksAfterItsRequestIsAnswered(t *testing.T) {
	s := openShop(t, stall)
	answered := make(chan struct{})
	route := x402.Route{Offer: s.Offer, Schemes: []string{escrow.Scheme}}
	s.serveByGin(x402gin.Handle(s.paywall, route, func(c *gin.Context) {
		<-answered
		c.String(http.StatusOK, "%s %s, %s", c.Param("task"), expect.Must(c.GetRawData()), c.GetString("tone"))
	}))
	ticket := s.order()
	expect.Equal(t, "the lock", s.send(ticket.Payment, "a film"), "202")
	close(answered)
	status := expect.Must(s.buyer.Collect(t.Context(), ticket, nil))
	expect.Equal(t, "the result", string(status.Reply.Body), "render a film, loud")
}

func TestAJobIsRefundedOnceItsRouteHasBecomeGinMiddleware(t *testing.T) {
	s := openShop(t, stall)
	ticket := s.order()
	expect.Equal(t, "the lock", s.send(ticket.Payment, "a film"), "202")
	s.restart(stall)
	s.serveByGin(x402gin.Protect(s.paywall, x402.Route{Offer: s.Offer}), func(*gin.Context) { t.Error("the handler ran") })
	if status, err := s.buyer.Collect(t.Context(), ticket, nil); !errors.Is(err, escrow.ErrRefunded) {
		t.Errorf("got %+v, %v", status, err)
	}
}
