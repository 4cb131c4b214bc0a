package store

// Lock makes the transactions that give the same name take turns, from here to their commits. Statements after it see
// what the one before committed. On SQLite all transactions take turns already.
func (tx *Tx) Lock(name string) error {
	if tx.Name() != "postgres" {
		return nil
	}
	return tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ?, 0))", name).Error
}
