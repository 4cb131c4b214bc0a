package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

// lineage places a follow-up in its chain. It is worked out once, from the session before, so no chain is ever walked.
type lineage struct {
	// AfterID is the session that the request named.
	AfterID string
	// EarlierID is the session whose results it works on.
	EarlierID string
	// DocumentID is the latest session before it that was supplied with a text.
	DocumentID string
}

// newRow checks what a request refers to, and gives the session that it would begin.
func (m *Manager) newRow(ctx context.Context, request session.Request) (row sessionRow, err error) {
	row = sessionRow{
		ID: newSessionID(), Caller: request.Caller.ID, CallerCap: request.Caller.DailyCap, Query: request.Query,
		Budget: request.Budget, Choice: request.Choice, Status: session.Running, Created: store.Now(), Turn: request.Turn,
	}
	if row.Turn.Context != "" {
		row.Turn.Task = cmp.Or(row.Turn.Task, row.ID)
	}
	if request.Webhook != "" {
		row.Webhook = webhookColumns{URL: request.Webhook, Status: session.DeliveryPending}
	}
	if m.cfg.Retention > 0 {
		row.Expires = row.Created.Add(m.cfg.Retention)
	}
	if err := m.checkChoice(ctx, request.Choice); err != nil {
		return row, err
	}
	if row.Text, row.Documents, err = m.readFiles(ctx, request); err != nil {
		return row, err
	}
	if request.TextFrom != "" {
		from, err := m.ownSession(ctx, request.Caller, request.TextFrom)
		if err != nil {
			return row, err
		}
		if row.Text, row.Documents, row.TextFromID = from.Text, from.Documents, from.ID; row.Text == "" {
			return row, fmt.Errorf("%w: it was supplied with no text", session.ErrUnusable)
		}
	}
	if request.After == "" {
		return row, nil
	}
	before, err := m.ownSession(ctx, request.Caller, request.After)
	if err != nil {
		return row, err
	}
	if row.Choice, err = row.Choice.Following(before.Choice); err != nil {
		return row, err
	}
	row.Lineage, err = m.lineageAfter(ctx, before)
	return row, err
}

// ownSession answers for another caller's session as for one that does not exist.
func (m *Manager) ownSession(ctx context.Context, caller session.Caller, id string) (row sessionRow, err error) {
	err = m.cfg.DB.Read(ctx).Take(&row, "id = ? AND caller = ?", id, caller.ID).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = session.ErrNotFound
	} else if row.Deleted != 0 {
		err = fmt.Errorf("%w: its documents and results have been deleted", session.ErrUnusable)
	} else if row.DroppedBytes > 0 {
		err = errTextDropped
	}
	return row, err
}

func (m *Manager) lineageAfter(ctx context.Context, before sessionRow) (lineage, error) {
	id := before.ID
	next := lineage{AfterID: id, EarlierID: id, DocumentID: before.Lineage.DocumentID}
	if before.Text != "" {
		next.DocumentID = id
	}
	switch {
	case before.Status == session.Running:
		return lineage{}, fmt.Errorf("%w: it is still running; follow it up once it has ended", session.ErrUnusable)
	case before.Status == session.Declined && before.Text != "":
		return next, nil // "It" is now that text, and no longer an answer from before.
	case before.Status == session.Declined && before.Plan.QuoteFor != "":
		return next, nil // "That" is now the cost that it gave, and no longer a figure from before.
	case before.Status == session.Declined && before.Lineage.EarlierID != "":
		next.EarlierID = before.Lineage.EarlierID
		return next, nil
	}
	purchases, err := buyer.OfSession(m.cfg.DB.Read(ctx), id)
	if err == nil && (before.Plan == nil || !before.Plan.IsForRows()) &&
		!slices.ContainsFunc(purchases, func(p buyer.Purchase) bool { return p.Status() == session.HirePaid }) {
		err = fmt.Errorf("%w: it ended as %s, with no result to follow up; ask the whole question", session.ErrUnusable, before.Status)
	}
	return next, err
}

// earlier gives nil for a query that is no follow-up, or that follows a declined session of which too little is kept.
func (m *Manager) earlier(ctx context.Context, from lineage) (*plan.Earlier, error) {
	if from.EarlierID == "" {
		return nil, nil
	}
	var row, document sessionRow
	err := m.cfg.DB.Read(ctx).Select("query", "plan", "deleted").Take(&row, "id = ?", from.EarlierID).Error
	if err == nil && from.DocumentID != "" {
		err = m.cfg.DB.Read(ctx).Select("text", "documents").Take(&document, "id = ?", from.DocumentID).Error
	}
	if errors.Is(err, gorm.ErrRecordNotFound) || row.Deleted != 0 || err == nil && from.DocumentID != "" && document.Text == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	results, err := m.results(ctx, from.EarlierID, stepIDs(row.Plan))
	earlier := &plan.Earlier{Query: row.Query, Text: document.Text, Files: document.files(), Plan: *row.Plan, Outputs: outputsOf(results)}
	for _, r := range results {
		earlier.GaveFile = earlier.GaveFile || len(r.files) > 0
	}
	if err == nil && row.Plan.Table != nil {
		earlier.Table, err = m.tableToFollow(ctx, from.EarlierID)
	}
	return earlier, err
}

func stepIDs(p *plan.Plan) []string {
	var ids []string
	for _, step := range cmp.Or(p, &plan.Plan{}).Steps {
		ids = append(ids, step.ID)
	}
	return ids
}
