CREATE TABLE memory.staging (
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    role text NOT NULL,
    content text NOT NULL,
    seq bigint,
    occurred_at timestamptz NOT NULL,
    speaker text,
    agent text COLLATE "C" NOT NULL,
    tool text,
    outcome text,
    metadata jsonb NOT NULL,
    event_id text COLLATE "C" NOT NULL,
    recall_id uuid,
    memory_id bigint NOT NULL,
    staged_at timestamptz NOT NULL,
    consolidated_at timestamptz,
    PRIMARY KEY (namespace, event_id)
);

CREATE INDEX staging_unconsolidated ON memory.staging (namespace, session_id, agent, occurred_at)
WHERE consolidated_at IS NULL;

-- Every memory of every kind. A turn's row is written by staging and is the ledger of event ids.
-- No cell ever updates it, so a repeated event never waits on one.
CREATE TABLE memory_private.item (
    id bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    recorded_at timestamptz NOT NULL,
    -- A read `as_of` a moment sees the memory from valid_from until just before valid_to.
    valid_from timestamptz NOT NULL,
    valid_to timestamptz,
    importance double precision NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    -- live; archived: an event that a summary stands for; replaced: kept only while the recall log
    -- names it; erased: a turn's tombstone, which holds nothing but the event id.
    state text COLLATE "C" NOT NULL DEFAULT 'live',
    agent text COLLATE "C" NOT NULL,
    session_id text COLLATE "C",
    event_id text COLLATE "C",
    seq bigint,  -- a turn's seq, or a passage's position in its document
    edition bigint,  -- a document passage's edition
    anchor bigint,  -- the turn in which a fact was first said
    recall_id uuid,
    role text,
    speaker text,
    tool text,
    outcome text,
    metadata jsonb NOT NULL DEFAULT '{}',
    content text NOT NULL,
    PRIMARY KEY (namespace, id)
);

CREATE UNIQUE INDEX item_event ON memory_private.item (namespace, event_id)
WHERE event_id IS NOT NULL;

CREATE INDEX item_session ON memory_private.item (
    namespace, session_id, occurred_at, coalesce(seq, 0), id
) WHERE kind = 'turn';

CREATE INDEX item_derived ON memory_private.item (namespace, kind)
WHERE kind NOT IN ('turn', 'document');

CREATE INDEX item_answer ON memory_private.item (recall_id) WHERE recall_id IS NOT NULL;

CREATE INDEX item_replaced ON memory_private.item (namespace) WHERE state = 'replaced';

-- The hash finds the passage of the last edition whose embedding a new edition can take over.
CREATE INDEX item_edition ON memory_private.item (edition, pg_catalog.hashtextextended(content, 0))
WHERE edition IS NOT NULL;

-- jsonb_path_ops hashes a value together with its path, so under this key the namespace leads
-- every entry of a GIN index.
CREATE FUNCTION memory_private.within(namespace text, metadata jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN pg_catalog.jsonb_set('{}', ARRAY[namespace], metadata);

CREATE INDEX item_metadata ON memory_private.item
USING gin (memory_private.within(namespace, metadata) jsonb_path_ops)
WITH (gin_pending_list_limit = 256) WHERE metadata <> '{}';

-- The turns that a derived memory came from.
CREATE TABLE memory_private.source (
    memory_id bigint NOT NULL,
    turn_id bigint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, memory_id, turn_id)
);

CREATE INDEX source_turn ON memory_private.source (turn_id);

-- One version of a document. Its passages are items.
CREATE TABLE memory_private.edition (
    id bigint NOT NULL,
    added_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    document_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    -- live: what reads see; loading: its successor, unseen until whole; stale: being swept away;
    -- replaced: swept, and kept only while the recall log names a passage of it.
    state text COLLATE "C" NOT NULL,
    split_bytes integer NOT NULL DEFAULT 0,
    passages integer NOT NULL DEFAULT 0,
    first_ordinal integer,
    last_ordinal integer,
    digest bytea NOT NULL,
    metadata jsonb NOT NULL,  -- with document_id added
    body bytea NOT NULL,  -- UTF-8, emptied once split
    PRIMARY KEY (namespace, id)
);

-- Uncompressed, so that reading a slice reads nothing before it.
ALTER TABLE memory_private.edition ALTER body SET STORAGE EXTERNAL;

CREATE INDEX edition_document ON memory_private.edition (namespace, document_id);

CREATE UNIQUE INDEX edition_live ON memory_private.edition (namespace, document_id, agent)
WHERE state = 'live';

CREATE INDEX edition_unseen ON memory_private.edition (namespace)
WHERE state IN ('loading', 'stale');

CREATE INDEX edition_metadata ON memory_private.edition
USING gin (memory_private.within(namespace, metadata) jsonb_path_ops) WITH (fastupdate = off);

CREATE TABLE memory_private.state (
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    expires_at timestamptz NOT NULL,
    value jsonb NOT NULL,
    PRIMARY KEY (namespace, session_id, key)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);

-- One row for each recall or context call. The four arrays run in step, best first.
CREATE TABLE memory_private.recall_log (
    id uuid NOT NULL,
    asked_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C",
    agent text COLLATE "C" NOT NULL,
    caller name NOT NULL,
    query text,  -- NULL, like arguments, once something that it returned is erased
    arguments jsonb,
    memory_ids bigint [] NOT NULL,
    ordinals integer [] NOT NULL,
    scores double precision [] NOT NULL,
    signals jsonb [] NOT NULL,
    PRIMARY KEY (namespace, id)
);

CREATE INDEX recall_log_memories ON memory_private.recall_log USING gin (memory_ids)
WITH (gin_pending_list_limit = 256);

-- Every recall compresses its signals, and lz4 does that several times faster than the default.
DO $$
BEGIN
    ALTER TABLE memory_private.recall_log ALTER signals SET COMPRESSION lz4;
    ALTER TABLE memory_private.item ALTER content SET COMPRESSION lz4;
    ALTER TABLE memory.staging ALTER content SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END
$$;

-- When a memory was last recalled, for recalls that have been trimmed from the log.
CREATE TABLE memory_private.last_access (
    memory_id bigint NOT NULL,
    accessed_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, memory_id)
);
