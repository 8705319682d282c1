-- Tenants differ in size a million-fold, and a queue that was empty when analysed is full a second
-- later, so statistics mislead. Every query is written for one index instead. It is planned once
-- per connection, and a plan made on an empty table is not a sequential scan.
DO $$
DECLARE
    routine pg_catalog.regprocedure;
BEGIN
    FOR routine IN
        SELECT p.oid FROM pg_catalog.pg_proc AS p
        WHERE p.pronamespace IN ('memory'::regnamespace, 'memory_private'::regnamespace)
            AND p.prosecdef
            -- These read whole tables.
            AND p.proname NOT IN (
                'prune_staging', 'namespace_chores', 'retry_failed', 'set_embedder',
                'status', 'tend_graphs')
    LOOP
        EXECUTE pg_catalog.format(
            'ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan SET enable_seqscan = off '
            'SET jit = off SET max_parallel_workers_per_gather = 0', routine);
    END LOOP;
END
$$;
