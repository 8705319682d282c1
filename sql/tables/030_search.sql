-- What a recall scans: narrow, with its vector inline. Ordinals count up within a namespace.
CREATE TABLE memory_private.passage (
    memory_id bigint NOT NULL,
    owner bigint NOT NULL,  -- what filters select: the document's edition, or else the memory
    valid_from timestamptz NOT NULL,
    valid_to timestamptz NOT NULL,
    thread uuid,  -- for a turn, a digest of its namespace, agent and session
    seq bigint,
    ordinal integer NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    traits bytea NOT NULL,  -- the scorer's fixed-size record
    model bigint,
    graph bigint,  -- set once the vector is in its namespace's HNSW index
    bits varbit,
    embedding @extschema:vector@.halfvec,
    PRIMARY KEY (namespace, ordinal)
) WITH (
    autovacuum_vacuum_scale_factor = 0.05,
    autovacuum_vacuum_insert_scale_factor = 0.05,
    toast_tuple_target = 8160
);

ALTER TABLE memory_private.passage ALTER embedding SET STORAGE PLAIN;

CREATE INDEX passage_owner ON memory_private.passage (owner, memory_id);

CREATE INDEX passage_thread ON memory_private.passage (thread, valid_from, seq, ordinal)
WHERE thread IS NOT NULL;

-- All but documents, said in a way that no other query implies: none is to plan on this index.
CREATE INDEX passage_time ON memory_private.passage (namespace, valid_from) WHERE owner = memory_id;

CREATE INDEX passage_unlinked ON memory_private.passage (namespace, model) INCLUDE (ordinal, bits)
WHERE graph IS NULL AND bits IS NOT NULL;

CREATE TABLE memory_private.passage_text (
    ordinal integer NOT NULL,
    position integer NOT NULL,
    length integer NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    content text,  -- NULL when the passage is its whole memory
    -- Erasure goes by these, not by tokenising again, which a later release may do differently.
    terms text [] NOT NULL,
    PRIMARY KEY (namespace, ordinal)
);

-- The inverted index. A row packs up to 240 passages of one term, 8 bytes each, so a common word
-- in a million passages is read in milliseconds; a row for each posting was rejected for that.
CREATE TABLE memory_private.posting (
    first_ordinal integer NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    term text COLLATE "C" NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (namespace, term, first_ordinal)
) WITH (fillfactor = 80, toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05);

ALTER TABLE memory_private.posting ALTER entries SET STORAGE MAIN;

-- A large namespace's own partial HNSW index on passage, named passage_graph_<id>.
CREATE TABLE memory_private.graph (
    id bigint NOT NULL,
    model bigint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, model)
);

-- The realtime cell's steps. The first two are urgent and the rest run in the background.
CREATE TYPE memory_private.step AS ENUM (
    'index', 'embed', 'split', 'embed_bulk', 'publish', 'sweep', 'link'
);

-- The realtime cell's queue. A row is deleted in the transaction that does its work.
CREATE TABLE memory_private.task (
    ref bigint NOT NULL,  -- index: a memory; embed: an ordinal; link: 0; the rest: an edition
    queued_at timestamptz NOT NULL,  -- handed on to the tasks that follow from this one
    step memory_private.step NOT NULL,
    attempts smallint NOT NULL DEFAULT 0,
    alone boolean NOT NULL DEFAULT FALSE,  -- its batch failed, so it is tried by itself
    namespace text COLLATE "C" NOT NULL,
    failed_at timestamptz,
    error text,
    PRIMARY KEY (namespace, step, ref)
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 2000,
    vacuum_truncate = off  -- truncating takes a lock that staging would wait for
);

CREATE INDEX task_lane ON memory_private.task (step, namespace, ref);
