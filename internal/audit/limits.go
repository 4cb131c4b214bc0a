package audit

import (
	"context"
	"encoding/json"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/money"
)

type limitRow struct {
	Scope          string
	Stored, Summed money.Amount
}

// copyLimits leaves out the caps on network fees, which count transactions of every kind, and of which the books
// keep no list.
func (a *auditor) copyLimits(db *gorm.DB) error {
	return each(db.Raw("SELECT scope, used AS stored FROM allowances WHERE scope NOT LIKE 'fees/%'"), func(row limitRow) error {
		return a.scratch.put("INSERT INTO allowances VALUES (?, ?, 0)", row.Scope, row.Stored)
	})
}

// addToLimits adds a spent or held purchase to the sum of each limit that it counts against.
func (a *auditor) addToLimits(p purchaseRow) error {
	var scopes []string
	if json.Unmarshal([]byte(p.Scopes), &scopes) != nil || len(scopes) == 0 {
		a.report.differs(InAllowance, "purchase %s counts against no allowance", p.name())
	}
	if hire.AtRisk(p.purchase()) {
		scopes = append(scopes, hire.RiskScope(p.Created.Time()))
	}
	for _, scope := range scopes {
		err := a.scratch.put("INSERT INTO allowances VALUES (?, 0, ?) ON CONFLICT (scope) DO UPDATE SET summed = summed + excluded.summed",
			scope, p.Price)
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) checkLimits(context.Context) error {
	return each(a.scratch.Raw("SELECT * FROM allowances"), func(row limitRow) error {
		if a.report.Allowances.Checked++; row.Stored != row.Summed {
			a.report.differs(InAllowance, "the allowance %s shows %s USDC used, and its purchases come to %s", row.Scope, row.Stored, row.Summed)
		}
		return nil
	})
}
