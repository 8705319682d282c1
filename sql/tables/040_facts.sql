-- What was said, by a turn or through remember() or retract(). Facts are a function of these rows.
CREATE TABLE memory_private.statement (
    id bigint NOT NULL,
    turn_id bigint,
    fact_id bigint,
    said_at timestamptz NOT NULL,
    dated_at timestamptz,  -- the date in its words
    told_at timestamptz NOT NULL,
    -- A family is one agent, subject and predicate of a namespace. Statements restate or
    -- contradict each other only within a slot of it. The slot is the family itself for a
    -- single-valued predicate, and for an ending with no object, which reaches all its slots.
    family uuid NOT NULL,
    slot uuid NOT NULL,
    single_valued boolean NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    -- With said_at, the order in which statements were said, whatever order they arrived in.
    seq bigint,
    event_id text COLLATE "C",
    position integer NOT NULL,
    effect text NOT NULL,  -- states, ends or retracts
    negated boolean NOT NULL,
    kind text NOT NULL,
    subject text,
    predicate text,  -- predicate_key, mapped through the vocabulary
    object text,
    subject_key text COLLATE "C" NOT NULL,
    predicate_key text COLLATE "C" NOT NULL,
    object_key text COLLATE "C" NOT NULL,
    head_key text COLLATE "C" NOT NULL,
    entity_key text COLLATE "C" NOT NULL,
    content text NOT NULL,  -- for a retraction, its reason
    support_span text,
    confidence double precision NOT NULL,
    importance double precision NOT NULL,
    extractor text NOT NULL,
    metadata jsonb NOT NULL,
    PRIMARY KEY (namespace, id)
);

CREATE INDEX statement_slot ON memory_private.statement (family, slot);

CREATE INDEX statement_turn ON memory_private.statement (turn_id) WHERE turn_id IS NOT NULL;

-- The reconciler's result for an item of kind fact, preference or event.
CREATE TABLE memory_private.fact (
    id bigint NOT NULL,
    founder bigint NOT NULL,  -- its first statement, which gives it its wording
    closer bigint,  -- the statement that retracted it
    retracted_at timestamptz,
    confidence double precision NOT NULL,
    standing real,  -- how much it belongs in every prompt; NULL unless it holds now
    summary_id bigint,  -- the summary that an archived event went into
    slot uuid NOT NULL,
    digest uuid NOT NULL,  -- of all that the reconciler derived, so that it writes only changes
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, id)
);

CREATE INDEX fact_slot ON memory_private.fact (slot);

CREATE INDEX fact_standing ON memory_private.fact (namespace, standing DESC, id DESC)
WHERE standing IS NOT NULL;

CREATE INDEX fact_summary ON memory_private.fact (summary_id) WHERE summary_id IS NOT NULL;

-- What forget_memory() removed and a later consolidation must not derive from the turn again.
CREATE TABLE memory_private.suppression (
    turn_id bigint NOT NULL,
    digest uuid NOT NULL,  -- of a fact's key, or the nil UUID for the turn's episode
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, turn_id, digest)
);

-- How a session is cut. The id is that of the item that holds the summary.
CREATE TABLE memory_private.episode (
    id bigint NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    failed_at timestamptz,
    attempts smallint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    extractor text NOT NULL,
    error text,
    turn_ids bigint [] NOT NULL,
    PRIMARY KEY (namespace, session_id, agent, ended_at, id)
);

CREATE INDEX episode_failed ON memory_private.episode (failed_at) WHERE error IS NOT NULL;

-- Sessions to cut again from a moment on, although no event has arrived: after an erasure, or
-- when one transaction could not take all of a long session.
CREATE TABLE memory_private.rework (
    since timestamptz NOT NULL,
    queued_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, session_id, agent)
);

-- The entity graph: turns mention entities, and a fact mentions, and so links, two.
CREATE TABLE memory_private.mention (
    memory_id bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    entity_key text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    is_fact boolean NOT NULL DEFAULT false,
    name text NOT NULL,
    PRIMARY KEY (namespace, entity_key, is_fact, occurred_at, memory_id)
);

CREATE INDEX mention_recent ON memory_private.mention (namespace, occurred_at);

CREATE INDEX mention_memory ON memory_private.mention (memory_id);
