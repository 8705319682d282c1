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
    readings jsonb,  -- what a place or a name may stand for
    content text NOT NULL,  -- for a retraction, its reason
    support_span text,
    confidence double precision NOT NULL,
    importance double precision NOT NULL,
    extractor text NOT NULL,
    metadata jsonb NOT NULL,
    -- The turns that a model read, if it used words that this statement's own turn does not have.
    borrowed_from bigint [],
    PRIMARY KEY (namespace, id)
);

CREATE INDEX statement_slot ON memory_private.statement (family, slot, said_at);

CREATE INDEX statement_turn ON memory_private.statement (turn_id) WHERE turn_id IS NOT NULL;

CREATE INDEX statement_borrowed ON memory_private.statement USING gin (borrowed_from)
WITH (fastupdate = off) WHERE borrowed_from IS NOT NULL;

-- What the reconciler knows of a value while it holds.
CREATE TYPE memory_private.holding AS (
    founder bigint,
    last_source bigint,
    last_said timestamptz,
    earliest timestamptz,  -- no date in the words moves its start back past this
    negated boolean,
    object_key text,
    head_key text,
    readings jsonb
);

-- One stretch of time in which a value held.
CREATE TYPE memory_private.span AS (
    id bigint,
    slot uuid,
    holding memory_private.holding,
    closer bigint,
    effective_from timestamptz,
    effective_to timestamptz,
    confidence double precision,
    importance double precision,
    metadata jsonb,
    sayings integer,
    is_linked boolean,  -- all its statements belong to the stored fact `id`
    statement_ids bigint [],
    turn_ids bigint []
);

-- The reconciler's result for an item of kind fact, preference or event.
CREATE TABLE memory_private.fact (
    id bigint NOT NULL,
    founder bigint NOT NULL,  -- its first statement, which gives it its wording
    closer bigint,  -- the statement that retracted it
    retracted_at timestamptz,
    ended_at timestamptz NOT NULL,  -- its item's valid_to, or infinity
    confidence double precision NOT NULL,
    sayings integer NOT NULL,  -- how many statements support it
    standing real,  -- how much it belongs in every prompt; NULL unless it holds now
    summary_id bigint,  -- the summary that an archived event went into
    slot uuid NOT NULL,
    digest uuid NOT NULL,  -- of all that the reconciler derived, so that it writes only changes
    namespace text COLLATE "C" NOT NULL,
    holding memory_private.holding NOT NULL,  -- where a later statement resumes from
    PRIMARY KEY (namespace, id)
);

CREATE INDEX fact_slot ON memory_private.fact (slot, ended_at);

CREATE INDEX fact_standing ON memory_private.fact (namespace, standing DESC, id DESC)
WHERE standing IS NOT NULL;

CREATE INDEX fact_summary ON memory_private.fact (summary_id) WHERE summary_id IS NOT NULL;

-- What forget_memory() or retract() has settled about a turn, and no later consolidation changes.
CREATE TABLE memory_private.suppression (
    turn_id bigint NOT NULL,
    digest uuid NOT NULL,  -- of a fact's head word, or the nil UUID for the turn's episode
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

CREATE INDEX episode_failed ON memory_private.episode (namespace, session_id, agent, started_at)
WHERE error IS NOT NULL;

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

-- A session in one run of the consolidate cell.
CREATE TYPE memory_private.due_session AS (
    namespace text,
    session_id text,
    agent text,
    horizon timestamptz,  -- when it was found due; what has failed since then is not tried again
    is_quiet boolean,
    is_retry boolean,  -- it has nothing but failed episodes
    outcome text
);

-- An unexpected error in a session's consolidation or in a step of maintenance. Where namespace,
-- session_id or agent does not apply it is empty.
CREATE TABLE memory_private.setback (
    failed_at timestamptz NOT NULL,
    attempts smallint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    cell text COLLATE "C" NOT NULL,
    step text COLLATE "C" NOT NULL,
    error text NOT NULL,
    PRIMARY KEY (namespace, session_id, agent, step)
);

-- The entity graph: turns mention entities, and a fact mentions, and so links, two.
CREATE TABLE memory_private.mention (
    memory_id bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    entity_key text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    is_fact boolean NOT NULL DEFAULT FALSE,
    name text NOT NULL,
    PRIMARY KEY (namespace, entity_key, is_fact, occurred_at, memory_id)
);

CREATE INDEX mention_recent ON memory_private.mention (namespace, occurred_at);

CREATE INDEX mention_memory ON memory_private.mention (memory_id);
