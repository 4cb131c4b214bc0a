package audit

import (
	"context"
	"encoding/json"

	"gorm.io/gorm"

	"souk/internal/model/money"
)

type allowanceRow struct {
	Scope          string
	Stored, Summed money.Amount
}

// copyAllowances leaves out the caps on network fees, which count transactions of every kind, and of which the books
// keep no list.
func (a *auditor) copyAllowances(books *gorm.DB) error {
	return each(books.Raw("SELECT scope, used AS stored FROM allowances WHERE scope NOT LIKE 'fees/%'"), func(row allowanceRow) error {
		return a.sheet.put("INSERT INTO allowances VALUES (?, ?, 0)", row.Scope, row.Stored)
	})
}

// addToAllowances takes a purchase that is spent or held.
func (a *auditor) addToAllowances(p purchaseRow) error {
	var scopes []string
	if json.Unmarshal([]byte(p.Scopes), &scopes) != nil || len(scopes) == 0 {
		a.report.differs(InAllowance, "purchase %s counts against no allowance", p.name())
	}
	for _, scope := range scopes {
		err := a.sheet.put("INSERT INTO allowances VALUES (?, 0, ?) ON CONFLICT (scope) DO UPDATE SET summed = summed + excluded.summed",
			scope, p.Price)
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) checkAllowances(context.Context) error {
	return each(a.sheet.Raw("SELECT * FROM allowances"), func(row allowanceRow) error {
		if a.report.Allowances.Checked++; row.Stored != row.Summed {
			a.report.differs(InAllowance, "the allowance %s shows %s USDC used, and its purchases come to %s", row.Scope, row.Stored, row.Summed)
		}
		return nil
	})
}
