-- Conventions of every table:
--   * The namespace leads each primary key. A secondary index may instead lead with an id, which
--     is unique across namespaces, so that no plan can trade it for a scan of a whole tenant.
--   * It starts empty and has no foreign key, so a dump restores in any order on both install
--     routes. Defaults live in routines, and each delete names what goes with it.
--   * Identifiers use the "C" collation: fast, and unaffected by a libc upgrade.

CREATE SCHEMA memory_private;

-- Roles belong to the cluster, so another database may have made them, or be making them now.
DO $$
DECLARE
    role_name pg_catalog.text;
BEGIN
    FOREACH role_name IN ARRAY ARRAY['memory_reader', 'memory_writer', 'memory_admin'] LOOP
        BEGIN
            EXECUTE pg_catalog.format('CREATE ROLE %I NOLOGIN', role_name);
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL;
        END;
    END LOOP;
    IF NOT pg_catalog.pg_has_role('memory_writer', 'memory_reader', 'USAGE') THEN
        GRANT memory_reader TO memory_writer;
    END IF;
    IF NOT pg_catalog.pg_has_role('memory_admin', 'memory_writer', 'USAGE') THEN
        GRANT memory_writer TO memory_admin;
    END IF;
END
$$;

-- One sequence numbers memories, statements, document editions, models and graphs.
CREATE SEQUENCE memory_private.ids;

CREATE TABLE memory_private.setting (
    key text COLLATE "C" PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE memory_private.ranking (
    name text COLLATE "C" PRIMARY KEY,
    weights jsonb NOT NULL
);

-- An admin's additions to the built-in vocabulary, and overrides of it.
CREATE TABLE memory_private.predicate (
    name text COLLATE "C" PRIMARY KEY,
    single_valued boolean NOT NULL,
    aliases text [] NOT NULL,
    description text
);

-- regrole follows a rename, and a new role of a dropped role's name inherits nothing.
CREATE TABLE memory_private.access (
    namespace text COLLATE "C",  -- NULL: every namespace
    grantee regrole NOT NULL,
    UNIQUE NULLS NOT DISTINCT (namespace, grantee)
);

-- What ranking knows of a namespace. Staging never touches this row.
CREATE TABLE memory_private.tenant (
    namespace text COLLATE "C" PRIMARY KEY,
    timezone text,
    passages integer NOT NULL DEFAULT 0,
    document_passages integer NOT NULL DEFAULT 0,
    words bigint NOT NULL DEFAULT 0,
    next_ordinal integer NOT NULL DEFAULT 0,
    speakers text [] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 50);

CREATE TABLE memory_private.cell_run (
    cell text COLLATE "C" PRIMARY KEY,
    ran_at timestamptz NOT NULL
) WITH (fillfactor = 20);
