package proof

import (
	"testing"
	"time"

	"souk/internal/model/session"
	"souk/internal/testkit/expect"
)

// The checks share one market, since making it is most of their cost.
func TestOneMarket(t *testing.T) {
	t.Parallel()
	m := newMarket(t)
	expect.Equal(t, "the sum's status", m.sum.Status, session.Done)
	expect.Equal(t, "the research's status", m.research.Status, session.Done)
	sum, research := m.Must("receipt", m.sum.ID), m.Must("receipt", m.research.ID)
	t.Run("what a receipt holds", func(t *testing.T) { receiptContent(t, m, sum, research) })
	t.Run("verifying from elsewhere", func(t *testing.T) { verifyFromElsewhere(t, m, sum) })
	t.Run("who may have one", func(t *testing.T) { receiptAccess(t, m) })
	m.stop(t)

	now, later := m.serveChain(t, 0), m.serveChain(t, 9*24*time.Hour)
	t.Run("verifying on a stopped node", func(t *testing.T) { verifyAtHome(t, m, sum, research) })
	t.Run("a manager that lies", func(t *testing.T) { forgedPayments(t, m, sum, now) })
	t.Run("honest books", func(t *testing.T) { honestBooks(t, m) })
	t.Run("edited books", func(t *testing.T) { editedBooks(t, m, now) })
	t.Run("an edited chain", func(t *testing.T) { editedChain(t, m) })
	t.Run("a history that is gone", func(t *testing.T) { historyGone(t, m, sum, later) })
}
