-- This version only adds, so that a server of version 1 goes on working while it is replaced.
-- What such a server writes to audit, archives and totals is still read: see legacy.go.
-- Times are nanoseconds since 1970 unless a comment says otherwise.

ALTER TABLE tenants ADD COLUMN policy TEXT NOT NULL DEFAULT '{}';

-- tenants.token_hash stays as the hash of the token that `grotto tenant token` replaces.
CREATE TABLE tokens (
    id      TEXT PRIMARY KEY,
    tenant  TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    hash    TEXT NOT NULL UNIQUE,
    label   TEXT NOT NULL,
    scopes  TEXT NOT NULL,
    created BIGINT NOT NULL, -- 0 if it is not known
    expires BIGINT NOT NULL  -- 0 for never
);
CREATE INDEX tokens_by_tenant ON tokens (tenant);
INSERT INTO tokens (id, tenant, hash, label, scopes, created, expires)
    SELECT LOWER(SUBSTR(id, 1, 16)), id, token_hash, '', '["call","manage","audit"]', 0, 0 FROM tenants;

-- An upload is a .tar.gz, kept in parts so that storing it holds no lock for long.
-- While nothing refers to it, discard_at says when it may be deleted.
CREATE TABLE uploads (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL, -- empty for the catalog
    parts      BIGINT NOT NULL,
    discard_at BIGINT
);
CREATE INDEX uploads_by_tenant ON uploads (tenant);
CREATE INDEX uploads_to_discard ON uploads (discard_at) WHERE discard_at IS NOT NULL;

CREATE TABLE upload_parts (
    upload TEXT NOT NULL REFERENCES uploads (id) ON DELETE CASCADE,
    part   BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (upload, part)
);

-- A row of packages is the version in use.
ALTER TABLE packages ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE packages ADD COLUMN created BIGINT NOT NULL DEFAULT 0;
ALTER TABLE packages ADD COLUMN upload TEXT NOT NULL DEFAULT ''; -- empty if its files are in archives
ALTER TABLE packages ADD COLUMN from_catalog BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE packages ADD COLUMN summary TEXT NOT NULL DEFAULT ''; -- what loading it showed; only a cache
CREATE INDEX packages_from_catalog ON packages (name, hash, tenant) WHERE from_catalog;

-- A row of versions is one that is not in use, with the grant that it last had.
CREATE TABLE versions (
    tenant   TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    version  BIGINT NOT NULL,
    hash     TEXT NOT NULL,
    size     BIGINT NOT NULL,
    granted  TEXT NOT NULL,
    created  BIGINT NOT NULL,
    upload   TEXT NOT NULL,
    summary  TEXT NOT NULL,
    undone   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (tenant, name, version)
);

-- A review is an upload, or a wider grant, that waits for the operator.
CREATE TABLE reviews (
    id       TEXT PRIMARY KEY, -- starts with the time, so that the oldest sorts first
    tenant   TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    hash     TEXT NOT NULL,
    size     BIGINT NOT NULL,
    created  BIGINT NOT NULL,
    upload   TEXT NOT NULL,
    summary  TEXT NOT NULL,
    proposal TEXT NOT NULL,
    UNIQUE (tenant, name, kind)
);

-- A version that is not offered stays for as long as a tenant has it installed.
CREATE TABLE catalog (
    name     TEXT NOT NULL,
    hash     TEXT NOT NULL,
    offered  BOOLEAN NOT NULL,
    size     BIGINT NOT NULL,
    created  BIGINT NOT NULL,
    upload   TEXT NOT NULL,
    summary  TEXT NOT NULL,
    declared TEXT NOT NULL,
    PRIMARY KEY (name, hash)
);
CREATE UNIQUE INDEX catalog_offers ON catalog (name) WHERE offered;

-- A database that had version 1 has a row here for as long as servers of that version are allowed for.
CREATE TABLE upgrade (
    ends BIGINT NOT NULL
);

-- The one row says how far the audit records have been sent to a collector, and which server is at it.
CREATE TABLE export_cursor (
    seq        BIGINT NOT NULL,
    holder     TEXT NOT NULL,
    held_until BIGINT NOT NULL
);
INSERT INTO export_cursor (seq, holder, held_until) VALUES (0, '', 0);

-- The tables below are the journal's. They have no foreign keys, and are written only
-- by the last step of a transaction, so a call never waits for a server that has stalled.

-- Each commit updates this one row first, so records are numbered in the order of their commits.
CREATE TABLE journal_head (
    seq    BIGINT NOT NULL, -- the number of the last record
    probed BIGINT NOT NULL  -- when a server last tried whether it can write
);
INSERT INTO journal_head (seq, probed) VALUES (0, 0);

-- A ledger outlives its tenant, to name it in usage and in the operator's records.
CREATE TABLE ledgers (
    tenant  TEXT PRIMARY KEY, -- empty for what concerns no one tenant
    name    TEXT NOT NULL,
    removed BOOLEAN NOT NULL,
    calls   BIGINT NOT NULL,  -- to be added to those in totals
    cpu     BIGINT NOT NULL,  -- microseconds, likewise
    records BIGINT NOT NULL   -- how many it has, without the operator's
);
CREATE INDEX ledgers_by_name ON ledgers (name);
INSERT INTO ledgers (tenant, name, removed, calls, cpu, records) SELECT id, name, FALSE, 0, 0, 0 FROM tenants;
INSERT INTO ledgers (tenant, name, removed, calls, cpu, records) VALUES ('', '', FALSE, 0, 0, 0);

-- This counts the rows of packages that are from the catalog, so that showing an offer need not read them all.
CREATE TABLE install_counts (
    name    TEXT NOT NULL,
    hash    TEXT NOT NULL,
    tenants BIGINT NOT NULL,
    PRIMARY KEY (name, hash)
);

CREATE TABLE token_uses (
    token TEXT PRIMARY KEY,
    stamp BIGINT NOT NULL
);

CREATE TABLE records (
    seq         BIGINT /* rowid */ PRIMARY KEY,
    tenant      TEXT NOT NULL,
    stamp       BIGINT NOT NULL,
    is_denial   BOOLEAN NOT NULL,
    is_change   BOOLEAN NOT NULL,
    by_operator BOOLEAN NOT NULL,
    record      TEXT NOT NULL
);
CREATE INDEX records_by_tenant ON records (tenant, seq);
CREATE INDEX denials ON records (seq) WHERE is_denial;
CREATE INDEX denials_by_tenant ON records (tenant, seq) WHERE is_denial;
CREATE INDEX changes ON records (seq) WHERE is_change;
CREATE INDEX changes_by_tenant ON records (tenant, seq) WHERE is_change;
CREATE INDEX records_of_operator ON records (stamp) WHERE by_operator;

-- A record is found by its plugin, its package and each of its callers.
CREATE TABLE record_names (
    tenant    TEXT NOT NULL,
    name      TEXT NOT NULL,
    seq       BIGINT NOT NULL,
    is_denial BOOLEAN NOT NULL,
    is_change BOOLEAN NOT NULL,
    PRIMARY KEY (tenant, name, seq)
) /* without rowid */;
CREATE INDEX denials_by_name ON record_names (tenant, name, seq) WHERE is_denial;
CREATE INDEX changes_by_name ON record_names (tenant, name, seq) WHERE is_change;

-- The row with an empty tenant is the sum of all others of its hour.
CREATE TABLE hourly_usage (
    tenant    TEXT NOT NULL,
    hour      BIGINT NOT NULL, -- seconds since 1970
    plugin    TEXT NOT NULL,
    calls     BIGINT NOT NULL,
    errors    BIGINT NOT NULL,
    denials   BIGINT NOT NULL,
    cpu       BIGINT NOT NULL, -- microseconds
    bytes_in  BIGINT NOT NULL,
    bytes_out BIGINT NOT NULL,
    PRIMARY KEY (tenant, hour, plugin)
) /* without rowid */;
CREATE INDEX usage_by_hour ON hourly_usage (hour, tenant, plugin);

-- A row of minted holds the tokens that one credential was given. A server leases the row while it renews them.
CREATE TABLE minted (
    tenant       TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name         TEXT NOT NULL,
    sealed       BYTEA, -- null until the first token has come
    holder       TEXT NOT NULL,
    leased_until BIGINT NOT NULL,
    renewed      BIGINT NOT NULL,
    PRIMARY KEY (tenant, name)
);

-- A row of stores is one package's storage, with its totals. It outlives the package's versions.
CREATE TABLE stores (
    tenant  TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    package TEXT NOT NULL,
    seal    TEXT NOT NULL,
    size    BIGINT NOT NULL,
    entries BIGINT NOT NULL,
    PRIMARY KEY (tenant, package)
);

CREATE TABLE stored_values (
    tenant  TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    package TEXT NOT NULL,
    name    BYTEA NOT NULL,
    size    BIGINT NOT NULL,
    expires BIGINT NOT NULL, -- milliseconds since 1970, or 0 for never
    value   BYTEA NOT NULL,
    PRIMARY KEY (tenant, package, name)
);
CREATE INDEX stored_values_by_expiry ON stored_values (tenant, package, expires) WHERE expires > 0;
