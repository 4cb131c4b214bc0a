package manager

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"souk/internal/model/session"
	"souk/internal/platform/engine"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/internal/platform/webhook"
)

const (
	// isUndelivered is spelt out so that the database can use its partial index.
	isUndelivered = "webhook_status = 'pending'"
	// maxUndelivered bounds one caller's sleeping workflows, which a declined query would add to for free.
	maxUndelivered = 1000
)

// webhookPauses come between the attempts, and add up to about a day.
var webhookPauses = []time.Duration{
	2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 6 * time.Hour, 15 * time.Hour,
}

type webhookColumns struct {
	URL       string
	Status    session.DeliveryStatus
	Attempts  int
	Attempted store.Millis
	Error     string
}

func (w webhookColumns) delivery() *session.Delivery {
	if w.Status == "" {
		return nil
	}
	d := &session.Delivery{Status: w.Status, Attempts: w.Attempts, Error: w.Error, LastAttemptAt: w.Attempted.Time()}
	if w.Status == session.DeliveryPending && w.Attempts > 0 {
		d.NextAttemptAt = d.LastAttemptAt.Add(pauseAfter(w.Attempts))
	}
	return d
}

func pauseAfter(attempt int) time.Duration {
	return webhookPauses[min(attempt, len(webhookPauses))-1]
}

// WebhookSecret gives the secret that signs a caller's webhooks, and no other caller's.
func (m *Manager) WebhookSecret(caller string) string {
	return m.cfg.Webhooks.Secret(caller)
}

// checkWebhook refuses a new session whose webhook could not be delivered.
func (m *Manager) checkWebhook(ctx context.Context, row sessionRow) error {
	if row.Webhook.URL == "" {
		return nil
	}
	if !m.cfg.Lasts {
		return fmt.Errorf("%w: it needs a running souk serve, which stays to deliver it", session.ErrBadWebhook)
	}
	if err := m.cfg.Webhooks.Check(ctx, row.Webhook.URL); err != nil {
		return fmt.Errorf("%w: %w", session.ErrBadWebhook, err)
	}
	var count int64
	err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isUndelivered).Where("caller = ?", row.Caller).Count(&count).Error
	if count >= maxUndelivered {
		return fmt.Errorf("%w: %d of yours are still undelivered", session.ErrBadWebhook, count)
	}
	return err
}

// deliveryID names one ending of a session. A table's session that is reopened ends again.
func deliveryID(row sessionRow) string {
	return fmt.Sprintf("%s_%d", row.ID, row.Finished)
}

// notify starts the webhook of a session that has ended. The query's workflow calls it, so a crash cannot lose it.
func (m *Manager) notify(ctx context.Context, row sessionRow) error {
	if row.Webhook.Status != session.DeliveryPending {
		return nil
	}
	if err := m.cfg.DB.Read(ctx).Select("id", "finished").Take(&row, "id = ?", row.ID).Error; err != nil {
		return err
	}
	return m.webhooks.Start(deliveryID(row))
}

// resumeWebhooks gives a workflow to each undelivered webhook that has none.
func (m *Manager) resumeWebhooks(ctx context.Context) error {
	var rows []sessionRow
	err := m.cfg.DB.Read(ctx).Select("id", "finished").Where(isUndelivered).Where("finished > 0").Find(&rows).Error
	for _, row := range rows {
		err = errors.Join(err, m.webhooks.Restart(deliveryID(row)))
	}
	return err
}

// deliver is a webhook's workflow. The session counts the attempts; the spare tries are for those that the node itself
// could not make or record.
func (m *Manager) deliver(ctx dbos.Context, id string) (err error) {
	for try := 1; try <= 2*len(webhookPauses); try++ {
		// A step that is skipped after a restart leaves this false. If it was the last, the next finds nothing to send.
		var over bool
		err = m.webhooks.Step(ctx, "send", engine.Retries{}, func(ctx context.Context) (err error) {
			over, err = m.attemptWebhook(ctx, id)
			return err
		})
		if over && err == nil || ctx.Err() != nil {
			return err
		}
		if _, err := dbos.Sleep(ctx, pauseAfter(try)); err != nil {
			return err
		}
	}
	return err
}

// attemptWebhook says whether there is nothing more to try.
func (m *Manager) attemptWebhook(ctx context.Context, id string) (over bool, err error) {
	sessionID, _, _ := strings.Cut(id, "_")
	s, row, err := m.read(ctx, sessionID, true)
	if err != nil && !errors.Is(err, session.ErrNotFound) {
		return false, err
	} else if row.Webhook.Status != session.DeliveryPending || deliveryID(row) != id {
		return true, nil
	}
	s.Webhook = nil
	body := plaintext.MustJSON(session.Notification{Type: "session.ended", Timestamp: s.FinishedAt, Data: s})
	failure := m.cfg.Webhooks.Send(ctx, row.Caller, row.Webhook.URL, "msg_"+id, body)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	status, reason, attempts := session.Delivered, "", row.Webhook.Attempts+1
	if failure != nil {
		status, reason = session.DeliveryPending, plaintext.Line(failure.Error(), maxCauseLength)
		if errors.Is(failure, webhook.ErrGone) || attempts > len(webhookPauses) {
			status = session.DeliveryFailed
		}
	}
	return status != session.DeliveryPending, m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`UPDATE sessions SET webhook_status = ?, webhook_attempts = ?, webhook_attempted = ?, webhook_error = ?
			WHERE id = ? AND finished = ? AND `+isUndelivered, status, attempts, store.Now(), reason, sessionID, row.Finished).Error
	})
}

// rearmWebhook makes a reopened session call its webhook again.
func rearmWebhook(tx *store.Tx, id string) error {
	return tx.Exec(`UPDATE sessions SET webhook_status = ?, webhook_attempts = 0, webhook_attempted = 0, webhook_error = ''
		WHERE id = ? AND webhook_url <> ''`, session.DeliveryPending, id).Error
}

func eraseWebhook(tx *store.Tx, id string) error {
	return tx.Exec(`UPDATE sessions SET webhook_url = '', webhook_status = CASE WHEN `+isUndelivered+` THEN 'failed' ELSE webhook_status END,
		webhook_error = CASE WHEN webhook_status = 'delivered' THEN '' ELSE 'the session was deleted' END WHERE id = ? AND webhook_url <> ''`, id).Error
}
