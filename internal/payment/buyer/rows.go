package buyer

import (
	"slices"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// HiresOfRows sums the hires for a step's rows: one for each agent and status, with their count and their prices in all.
func HiresOfRows(db *gorm.DB, sessionID, stepID string) ([]session.Hire, error) {
	var groups []struct {
		Purchase Purchase `gorm:"embedded"`
		Count    int
		Refunded money.Amount
	}
	err := db.Raw(`SELECT agent, capability, proof, state, verdict, MAX(closed) AS closed, SUM(price) AS price, COUNT(*) AS count,
		SUM(refunded) AS refunded FROM (SELECT *, `+refundedSQL+` AS refunded FROM purchases WHERE session_id = ? AND session_id <> '' AND step_id LIKE ?) AS hires
		GROUP BY agent, capability, proof, state, verdict, closed = 0, refunded = price ORDER BY MIN(created), agent`, sessionID, stepID+"/%").Scan(&groups).Error
	hires := []session.Hire{}
	for _, group := range groups {
		group.Purchase.Balance = Balance{Spent: group.Purchase.Price - group.Refunded, Refunded: group.Refunded}
		hire := group.Purchase.Hire()
		at := slices.IndexFunc(hires, func(h session.Hire) bool { return h.Agent == hire.Agent && h.Status == hire.Status })
		if hire.Count = group.Count; at < 0 {
			hires = append(hires, hire)
			continue
		}
		hires[at].Refunded += hire.Refunded
		hires[at].Count, hires[at].Price, hires[at].Unchecked = hires[at].Count+hire.Count, hires[at].Price+hire.Price, hires[at].Unchecked || hire.Unchecked
	}
	return hires, err
}

// FilesOfRows gives the files that were returned for a step's rows, in the order of the rows.
func FilesOfRows(db *gorm.DB, sessionID, stepID string) (files []session.File, err error) {
	var purchases []Purchase
	err = db.Select("files").Where("session_id = ? AND session_id <> '' AND step_id LIKE ? AND verdict = ? AND files LIKE '[{%'", sessionID, stepID+"/%", Delivered).
		Order("LENGTH(step_id), step_id").Find(&purchases).Error
	for _, purchase := range purchases {
		files = append(files, purchase.Files...)
	}
	return files, err
}

// OfJobs is OfJob for up to a thousand jobs.
func OfJobs(db *gorm.DB, jobs []string) (map[string][]Purchase, error) {
	purchases, err := find(db.Where("job IN ?", jobs).Order("job, attempt"), resultColumns)
	byJob := map[string][]Purchase{}
	for _, purchase := range purchases {
		byJob[purchase.Job] = append(byJob[purchase.Job], purchase)
	}
	return byJob, err
}
