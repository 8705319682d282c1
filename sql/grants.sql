-- Nothing is granted to PUBLIC, and a new object reaches no role until it is listed here.
-- memory_writer is a member of memory_reader, and memory_admin of memory_writer.

REVOKE ALL ON SCHEMA memory, memory_private FROM public;
REVOKE ALL ON ALL ROUTINES IN SCHEMA memory, memory_private FROM public;
REVOKE ALL ON ALL TABLES IN SCHEMA memory, memory_private FROM public;
REVOKE ALL ON ALL SEQUENCES IN SCHEMA memory, memory_private FROM public;

-- There is no ALL TYPES. A table's own row type is left as it is, since a dump does not carry its
-- privileges; without USAGE on the schema no one can name it.
DO $$
DECLARE
    own record;
BEGIN
    FOR own IN
        SELECT t.oid::pg_catalog.regtype AS type, t.typnamespace = 'memory'::regnamespace AS public
        FROM pg_catalog.pg_type AS t LEFT JOIN pg_catalog.pg_class AS c ON c.oid = t.typrelid
        WHERE t.typnamespace IN ('memory'::regnamespace, 'memory_private'::regnamespace)
            AND (c.relkind = 'c' OR t.typtype IN ('d', 'e'))
    LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON TYPE %s FROM public', own.type);
        IF own.public THEN
            EXECUTE pg_catalog.format('GRANT USAGE ON TYPE %s TO memory_reader', own.type);
        END IF;
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA memory TO memory_reader;
GRANT SELECT ON memory.chunks, memory.memories, memory.predicates, memory.rankings, memory.recalls
TO memory_reader;
GRANT EXECUTE ON FUNCTION
memory.context, memory.embed, memory.export_namespace, memory.fact_history, memory.facts,
memory.get_state, memory.history, memory.list_state, memory.progress, memory.recall, memory.related,
memory.schema_version, memory.used_by, memory.why
TO memory_reader;
-- What those views call. Without USAGE on the schema a reader cannot name them itself.
GRANT EXECUTE ON FUNCTION
memory_private.builtin_predicates, memory_private.default_weights, memory_private.is_readable,
memory_private.readable
TO memory_reader;

-- The other columns are the trigger's to fill.
GRANT INSERT (
    namespace, session_id, role, content, seq, occurred_at, speaker, agent, tool, outcome, metadata,
    event_id, recall_id
) ON memory.staging TO memory_writer;
GRANT EXECUTE ON FUNCTION
memory.add_document, memory.delete_state, memory.forget_document, memory.forget_event,
memory.forget_memory, memory.forget_namespace, memory.forget_session, memory.import_namespace,
memory.remember, memory.retract, memory.set_state, memory.set_timezone, memory.stage,
memory.stage_many
TO memory_writer;

GRANT SELECT ON memory.staging, memory.failures, memory.grants, memory.settings TO memory_admin;
GRANT EXECUTE ON ROUTINE
memory.configure, memory.fetch_model, memory.generate, memory.grant_all_namespaces,
memory.grant_namespace, memory.prune_staging, memory.retry_failed, memory.revoke_all_namespaces,
memory.revoke_namespace, memory.run_consolidate, memory.run_maintenance, memory.run_realtime,
memory.schedule, memory.serve_realtime, memory.set_chunkshop_view, memory.set_consolidator,
memory.set_embedder, memory.set_llm, memory.set_predicate, memory.set_ranking, memory.status,
memory.unschedule
TO memory_admin;
-- The cells run with their caller's rights, and these are their steps.
GRANT USAGE ON SCHEMA memory_private TO memory_admin;
GRANT EXECUTE ON ROUTINE
memory_private.consolidate_round, memory_private.consolidate_session, memory_private.do_chore,
memory_private.due_sessions, memory_private.namespace_chores, memory_private.next_lane,
memory_private.next_transaction, memory_private.note_run, memory_private.run_round,
memory_private.tend_graphs, memory_private.work
TO memory_admin;
