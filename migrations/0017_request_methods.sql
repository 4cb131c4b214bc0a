-- +goose Up

ALTER TABLE purchases ADD COLUMN method TEXT NOT NULL DEFAULT ''; -- '' is POST.
ALTER TABLE purchases ADD COLUMN header TEXT; -- JSON. Kept while the request may be sent again.
