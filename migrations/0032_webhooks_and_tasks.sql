-- +goose Up

-- The URL that is called when the session ends, and how that went. The status is '' if there is none.
ALTER TABLE sessions ADD COLUMN webhook_url TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN webhook_status TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN webhook_attempts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN webhook_attempted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN webhook_error TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_with_pending_webhooks ON sessions (caller) WHERE webhook_status = 'pending';

-- A session that an A2A message began is one turn of a task. Other sessions have '' and 0.
ALTER TABLE sessions ADD COLUMN turn_context TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN turn_task TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN turn_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN turn_digest TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX sessions_by_task ON sessions (turn_task, turn_number) WHERE turn_task <> '';
CREATE INDEX sessions_by_context ON sessions (caller, turn_context, created) WHERE turn_task <> '';
