-- +goose Up

-- The index for searching a caller's queries. In place of its words, a session may have the one word '', until it is
-- indexed, or ' ', if it has too many.
CREATE TABLE session_words (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    word       TEXT NOT NULL,
    caller     TEXT NOT NULL,
    PRIMARY KEY (session_id, word)
);
INSERT INTO session_words (session_id, word, caller) SELECT id, '', caller FROM sessions;
CREATE INDEX session_words_by_word ON session_words (caller, word, session_id);
CREATE INDEX session_words_waiting ON session_words (session_id) WHERE word = '';
