-- Times are milliseconds since 1970, on the database's clock.

-- One for each running relay. One that has expired may be deleted by any relay, which frees its rooms.
CREATE TABLE lockstep_leases (
    id BIGINT PRIMARY KEY,
    -- Where other relays reach it, and what they must show.
    address TEXT NOT NULL,
    secret TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE lockstep_rooms (
    name TEXT PRIMARY KEY,
    lease BIGINT REFERENCES lockstep_leases (id) ON DELETE SET NULL,
    -- Goes up with every claim. A write must carry the latest.
    fence BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    bytes BIGINT NOT NULL DEFAULT 0,
    -- The listing that quick match has promised for it.
    listing TEXT,
    -- For the list and for quick match, while it is open.
    summary BYTEA,
    -- None until it has a game.
    head BYTEA
);

CREATE INDEX lockstep_rooms_by_lease ON lockstep_rooms (lease);

CREATE TABLE lockstep_parts (
    room TEXT NOT NULL REFERENCES lockstep_rooms (name) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (room, number)
);
