package store

import "gorm.io/gorm"

// Each visits a query's rows one at a time. The query's connection is busy until it returns.
func Each[Row any](query *gorm.DB, visit func(Row) error) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row Row
		if err := query.ScanRows(rows, &row); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
