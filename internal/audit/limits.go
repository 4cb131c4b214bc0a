package audit

import (
	"context"
	"encoding/json"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

type limitRow struct {
	Scope          string
	Stored, Summed money.Amount
}

// copyLimits leaves out the caps on network fees, which count transactions of every kind, and of which the books
// keep no list.
func (a *auditor) copyLimits(db *gorm.DB) error {
	return budget.EachTotal(db, func(total budget.Total) error {
		return a.scratch.put("INSERT INTO limits VALUES (?, ?, 0)", total.Scope, total.Used)
	})
}

// addToLimits adds a spent or held purchase to the sum of each limit that it counts against.
func (a *auditor) addToLimits(p buyer.Stored) error {
	var scopes []string
	if json.Unmarshal([]byte(p.Scopes), &scopes) != nil || len(scopes) == 0 {
		a.report.differs(InAllowance, "purchase %s counts against no allowance", nameOf(p))
	}
	if hire.AtRisk(p.Brief()) > 0 {
		scopes = append(scopes, hire.RiskScope(p.Scheme, p.Created.Time()))
	}
	for _, scope := range scopes {
		err := a.scratch.put("INSERT INTO limits VALUES (?, 0, ?) ON CONFLICT (scope) DO UPDATE SET summed = summed + excluded.summed",
			scope, p.Balance.Used())
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) checkLimits(context.Context) error {
	return store.Each(a.scratch.Raw("SELECT * FROM limits"), func(row limitRow) error {
		if a.report.Allowances.Checked++; row.Stored != row.Summed {
			a.report.differs(InAllowance, "the allowance %s shows %s USDC used, and its purchases come to %s", row.Scope, row.Stored, row.Summed)
		}
		return nil
	})
}
