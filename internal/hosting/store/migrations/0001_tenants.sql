-- A tenant's id is random, so that a later tenant of the same name inherits nothing.
-- Its revision grows with each change to its packages, secrets or config.
CREATE TABLE tenants (
    id             TEXT PRIMARY KEY,
    name           TEXT NOT NULL UNIQUE,
    token_hash     TEXT NOT NULL UNIQUE,
    suspended      BOOLEAN NOT NULL,
    concurrency    BIGINT NOT NULL,
    rate           BIGINT NOT NULL,
    cpu_per_minute BIGINT NOT NULL, -- milliseconds
    storage        BIGINT NOT NULL, -- MiB
    config         TEXT NOT NULL,
    revision       BIGINT NOT NULL
);

CREATE TABLE packages (
    tenant  TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name    TEXT NOT NULL,
    hash    TEXT NOT NULL,
    size    BIGINT NOT NULL,
    granted TEXT NOT NULL,
    PRIMARY KEY (tenant, name)
);

-- Apart from packages, so that listing them never reads past an archive.
CREATE TABLE archives (
    tenant  TEXT NOT NULL,
    name    TEXT NOT NULL,
    archive BYTEA NOT NULL,
    PRIMARY KEY (tenant, name),
    FOREIGN KEY (tenant, name) REFERENCES packages (tenant, name) ON DELETE CASCADE
);

CREATE TABLE secrets (
    tenant TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name   TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (tenant, name)
);

-- Apart from tenants, so that an upload's lock on that row delays no call.
CREATE TABLE totals (
    tenant TEXT PRIMARY KEY REFERENCES tenants (id) ON DELETE CASCADE,
    calls  BIGINT NOT NULL,
    cpu    BIGINT NOT NULL -- microseconds
);

CREATE TABLE audit (
    tenant TEXT NOT NULL REFERENCES totals (tenant) ON DELETE CASCADE,
    stamp  BIGINT NOT NULL, -- nanoseconds since 1970
    denied BOOLEAN NOT NULL,
    names  TEXT NOT NULL, -- the plugin, its package and its callers, each between line breaks
    record TEXT NOT NULL
);

CREATE INDEX audit_by_time ON audit (tenant, stamp);
