package engine

import (
	"context"
	"errors"
)

// SchemaSQL names the schema of DBOS's tables on PostgreSQL. Markets that share a database, each in a schema, must not run
// each other's workflows.
const SchemaSQL = "CASE current_schema() WHEN 'public' THEN 'dbos' ELSE current_schema() || '_dbos' END"

// UpgradeTables creates DBOS's tables or brings them up to date, in place of Start. It runs no workflow.
func (e *Engine) UpgradeTables(ctx context.Context) error {
	return errors.Join(e.connect(ctx), e.Close())
}
