-- Format 2. A change needs a new number, a migration, and a fixture beside the earlier ones.

CREATE TABLE replies (
    id         TEXT NOT NULL UNIQUE,
    -- 'pending', 'failed' (its records are kept for a retry) or 'done'
    state      TEXT NOT NULL,
    -- 'retry' or 'drop', asked of the running gateway
    request    TEXT,
    -- The four JSON columns. The checkpoint holds the pieces that are cut but not confirmed.
    target     TEXT NOT NULL,
    settings   TEXT,
    checkpoint TEXT,
    receipt    TEXT,
    -- Milliseconds since the Unix epoch
    created_at INTEGER NOT NULL,
    active_at  INTEGER NOT NULL,
    -- 1 if a new reply may take the id of this one, once it has ended
    frees_id   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX replies_by_state ON replies (state, active_at);
CREATE INDEX replies_requested ON replies (request) WHERE request IS NOT NULL;

-- A reply's records, in rowid order: what it is to show, after the filter, and the ids of its messages.
CREATE TABLE events (
    reply  TEXT NOT NULL,
    kind   TEXT NOT NULL,
    text   TEXT NOT NULL,
    -- An attachment's caption, or an interruption's reason
    detail TEXT,
    data   BLOB
) STRICT;
CREATE INDEX events_by_reply ON events (reply);

-- What the bot remembers: histories, choices and cursors.
CREATE TABLE notes (
    key        TEXT NOT NULL PRIMARY KEY,
    value      TEXT NOT NULL,
    -- Null if it is kept for good
    expires_at INTEGER
) STRICT;
CREATE INDEX notes_by_expiry ON notes (expires_at) WHERE expires_at IS NOT NULL;
