-- +goose Up

-- What the chat did for a message, so that answering it again does nothing twice. A row is written before its action
-- is sent, and is deleted after 30 days. The key is also the fence between nodes that answer the same message.
CREATE TABLE chat_actions (
    turn     TEXT NOT NULL, -- A hash of the message, and of whose it is.
    position BIGINT NOT NULL,
    action   TEXT NOT NULL, -- JSON: the tool, its input, and the outcome once it is known.
    created  BIGINT NOT NULL,
    PRIMARY KEY (turn, position)
);
CREATE INDEX chat_actions_by_age ON chat_actions (created);
