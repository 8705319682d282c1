CREATE TYPE memory.recalled AS (
    recall_id uuid,
    id bigint,
    kind text,
    content text,
    score double precision,
    role text,
    speaker text,
    session_id text,
    occurred_at timestamptz,
    event_ids text [],
    superseded boolean,
    metadata jsonb,
    signals jsonb
);

CREATE TYPE memory.fact AS (
    id bigint,
    kind text,
    subject text,
    predicate text,
    object text,
    negated boolean,
    content text,
    support_span text,
    confidence double precision,
    effective_from timestamptz,
    effective_to timestamptz,
    event_ids text []
);

CREATE TYPE memory.turn AS (
    id bigint,
    event_id text,
    role text,
    speaker text,
    content text,
    occurred_at timestamptz,
    seq bigint,
    agent text,
    tool text,
    outcome text,
    metadata jsonb
);

CREATE TYPE memory.reached AS (
    id bigint,
    kind text,
    content text,
    entity text,
    hops integer,
    occurred_at timestamptz,
    event_ids text []
);

CREATE TYPE memory.cited AS (
    id bigint,
    kind text,
    content text,
    score double precision,
    event_ids text [],
    rank integer,
    signals jsonb,
    recall_id uuid,
    query text
);

CREATE TYPE memory.answer AS (
    event_id text,
    session_id text,
    content text,
    occurred_at timestamptz,
    recall_id uuid,
    query text,
    rank integer,
    score double precision
);

CREATE TYPE memory.fact_version AS (
    id bigint,
    subject text,
    predicate text,
    object text,
    negated boolean,
    content text,
    effective_from timestamptz,
    effective_to timestamptz,
    retracted boolean,
    retracted_at timestamptz,
    reason text,
    event_ids text [],
    retracted_by text
);

CREATE TYPE memory.cell_status AS (
    cell text,
    backlog bigint,
    lag interval,
    failures bigint,
    last_error text,
    last_run_at timestamptz,
    schedule text,
    model text,
    problem text
);

-- What one read may see.
CREATE TYPE memory_private.scope AS (
    moment timestamptz,
    namespace text,
    agent text,
    kinds text [],
    hidden bigint [],  -- owners: editions that are not live, and the question being answered
    session_id text,
    filter jsonb,
    filtered boolean,  -- by either of the two
    owners bigint [],  -- all owners that can pass; NULL when each candidate is checked instead
    size integer  -- about how many passages that leaves
);

-- A query as the search reads it. Its postings, which can be megabytes, travel apart: each routine
-- that takes a record copies it.
CREATE TYPE memory_private.question AS (
    wording text,
    asked_at double precision,  -- seconds since the epoch
    timezone text,
    model bigint,
    passages integer,
    words bigint,
    width integer,
    embedding @extschema:vector@.halfvec
);

-- One ranked memory. content is set only for a memory that is not indexed yet.
CREATE TYPE memory_private.hit AS (
    id bigint,
    ordinal integer,
    content text,
    score double precision,
    signals jsonb
);
