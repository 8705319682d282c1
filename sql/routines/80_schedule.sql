-- pg_cron is optional, and lives in one database of the cluster, which may not be this one.

-- dblink's own function, declared here so that no user's schema gains the whole extension.
CREATE OR REPLACE FUNCTION memory_private.dblink(connection text, query text)
RETURNS SETOF record LANGUAGE c STRICT AS '$libdir/dblink', 'dblink_record';

-- Runs a query of one text column on a connection of its own, which commits by itself. It logs in
-- the way that pg_cron's jobs do, so it needs no access that they do not.
CREATE OR REPLACE FUNCTION memory_private.ask_database(database text, query text)
RETURNS SETOF text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    login CONSTANT text := (
        SELECT string_agg(
            format('%s=''%s''', o.key, regexp_replace(o.value, E'[''\\\\]', E'\\\\\\&', 'g')), ' ')
        FROM (
            VALUES
            ('host', current_setting('cron.host')),
            ('port', current_setting('port')),
            ('dbname', database),
            ('user', current_user::text),
            ('options', '-c search_path=pg_catalog,pg_temp'),
            ('connect_timeout', '10')
        ) AS o (key, value)
    );
    reason text;
BEGIN
    RETURN QUERY SELECT r.answer FROM memory_private.dblink(login, query) AS r (answer text);
EXCEPTION WHEN sqlclient_unable_to_establish_sqlconnection THEN
    GET STACKED DIAGNOSTICS reason = PG_EXCEPTION_DETAIL;
    RAISE sqlclient_unable_to_establish_sqlconnection USING
        MESSAGE = 'pg_cron''s jobs cannot log in', DETAIL = reason,
        HINT = 'Set cron.host to the server''s socket folder (/var/run/postgresql on Debian), '
            'restart, and schedule again. Or add the password to the server''s .pgpass.';
END
$$;

CREATE OR REPLACE FUNCTION memory_private.ask_cron(query text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home CONSTANT text := current_setting('cron.database_name');
BEGIN
    IF home = current_database() THEN
        RETURN QUERY EXECUTE query;
    ELSE
        RETURN QUERY SELECT * FROM memory_private.ask_database(home, query);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.tell_cron(statements text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home CONSTANT text := current_setting('cron.database_name');
BEGIN
    IF home = current_database() THEN
        EXECUTE statements;
    ELSE
        PERFORM memory_private.ask_database(home, statements || '; SELECT NULL');
    END IF;
END
$$;

-- Jobs that cannot run fail only in pg_cron's own log, where nobody looks.
CREATE OR REPLACE FUNCTION memory_private.check_cron() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT memory_private.cron_is_loaded() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'pg_cron is not running on this server',
            HINT = 'Add pg_cron to shared_preload_libraries, set cron.database_name to a database '
                'that exists, and restart. Or keep `pg-memory worker` running instead.';
    ELSIF NOT current_setting('cron.use_background_workers')::boolean THEN
        PERFORM memory_private.ask_database(current_database(), 'SELECT current_user::text');
    END IF;
END
$$;

-- pg_settings lists a module's settings only if the module is loaded.
CREATE OR REPLACE FUNCTION memory_private.cron_is_loaded() RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM pg_catalog.pg_settings AS s
    INNER JOIN pg_catalog.pg_database AS d ON s.setting = d.datname
    WHERE s.name = 'cron.database_name'
);

CREATE OR REPLACE FUNCTION memory_private.cron_is_ready() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT memory_private.cron_is_loaded() THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM memory_private.ask_cron(
            'SELECT extversion FROM pg_extension WHERE extname = ''pg_cron''')
    );
-- Where we cannot connect, nothing can have been scheduled by us.
EXCEPTION WHEN sqlclient_unable_to_establish_sqlconnection THEN
    RETURN false;
END
$$;

-- The condition on cron.job that picks this database's jobs.
CREATE OR REPLACE FUNCTION memory_private.our_jobs() RETURNS text LANGUAGE sql STABLE
RETURN format(
    'job.database = %L AND starts_with(job.jobname, %L)', current_database(), 'pg_memory '
);

CREATE OR REPLACE FUNCTION memory_private.cron_jobs() RETURNS TABLE (cell text, schedule text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF memory_private.cron_is_ready() THEN
        RETURN QUERY SELECT split_part(job ->> 'jobname', ' ', 2), job ->> 'schedule'
        FROM memory_private.ask_cron(format(
            'SELECT to_json(job)::text FROM cron.job WHERE job.active AND %s',
            memory_private.our_jobs()
        )) AS answer, CAST(answer AS jsonb) AS job;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.trim_cron_runs(older_than interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF memory_private.cron_is_ready() THEN
        -- By command and not by job, so that the runs of removed jobs go too.
        PERFORM memory_private.tell_cron(format(
            $query$
            DELETE FROM cron.job_run_details
            WHERE database = %L AND starts_with(command, 'CALL memory.')
                AND coalesce(end_time, start_time) < to_timestamp(%s)
            $query$,
            current_database(), extract(epoch FROM clock_timestamp() - older_than)
        ));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory.schedule(
    realtime text DEFAULT NULL, consolidate text DEFAULT NULL, maintenance text DEFAULT NULL
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.check_cron();
    IF NOT memory_private.cron_is_ready() THEN
        PERFORM memory_private.tell_cron('CREATE EXTENSION IF NOT EXISTS pg_cron');
    END IF;
    -- A procedure may commit only if its job is one bare CALL. The UPDATE is for jobs that came
    -- with a dump: they still name the server that it was taken from.
    PERFORM memory_private.tell_cron(format(
        $query$
        DELETE FROM cron.job WHERE %1$s AND job.username <> current_user;
        SELECT cron.schedule_in_database(
            format('pg_memory %%s in %%s', cell, %2$L), cadence, command, %2$L)
        FROM (
            VALUES
            ('realtime', %3$L, 'CALL memory.serve_realtime()'),
            ('consolidate', %4$L, 'CALL memory.run_consolidate()'),
            ('maintenance', %5$L, 'CALL memory.run_maintenance()')
        ) AS wanted (cell, cadence, command);
        UPDATE cron.job
        SET nodename = current_setting('cron.host'), nodeport = current_setting('port')::integer,
            active = true
        WHERE %1$s
        $query$,
        memory_private.our_jobs(), current_database(), coalesce(realtime, '1 seconds'),
        coalesce(consolidate, '*/5 * * * *'), coalesce(maintenance, '17 * * * *')
    ));
END
$$;

COMMENT ON FUNCTION memory.schedule IS
'Schedules the three cells with pg_cron, replacing their jobs. Each argument is a cadence in '
'pg_cron''s syntax. The defaults are every second, every 5 minutes and hourly.';

CREATE OR REPLACE FUNCTION memory.unschedule() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF memory_private.cron_is_ready() THEN
        PERFORM memory_private.tell_cron(
            'DELETE FROM cron.job WHERE ' || memory_private.our_jobs());
    END IF;
    -- pg_cron only hangs up on a removed job, and the lingering one would not notice.
    PERFORM pg_terminate_backend(a.pid)
    FROM pg_stat_activity AS a
    WHERE a.datname = current_database() AND a.application_name = 'pg_cron'
        AND a.query = 'CALL memory.serve_realtime()';
END
$$;

COMMENT ON FUNCTION memory.unschedule IS
'Removes this database''s pg_cron jobs. Staging and recall go on, and pending work waits.';
