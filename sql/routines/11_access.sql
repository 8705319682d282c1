-- Inside a definer function neither current_user nor session_user shows a SET ROLE.
CREATE OR REPLACE FUNCTION memory_private.caller() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

CREATE OR REPLACE FUNCTION memory_private.caller_is(role oid) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role(memory_private.caller(), role, 'USAGE');

CREATE OR REPLACE FUNCTION memory_private.caller_is_admin() RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role(memory_private.caller(), 'memory_admin', 'USAGE');

-- For the views: the namespaces that the caller may read, or NULL for all.
CREATE OR REPLACE FUNCTION memory_private.readable() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN NOT (
            memory_private.caller_is_admin() OR coalesce(bool_or(a.namespace IS NULL), false)
        ) THEN coalesce(
            jsonb_object_agg(a.namespace, true) FILTER (WHERE a.namespace IS NOT NULL), '{}'
        ) END
        FROM memory_private.access AS a WHERE memory_private.caller_is(a.grantee));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.is_readable(namespace text, readable jsonb)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(readable ? namespace, TRUE);

-- A grant that reaches the caller through a reader group does not let it write, even if another
-- membership makes it a writer.
CREATE OR REPLACE FUNCTION memory_private.granted(tenant text, to_write boolean) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM
    FROM (
        SELECT a.grantee FROM memory_private.access AS a WHERE a.namespace = tenant
        UNION ALL
        SELECT a.grantee FROM memory_private.access AS a WHERE a.namespace IS NULL
    ) AS reach
    WHERE memory_private.caller_is(reach.grantee) AND (
        NOT to_write
        OR pg_has_role(reach.grantee, 'memory_writer', 'USAGE')
        OR NOT pg_has_role(reach.grantee, 'memory_reader', 'USAGE')
    )
    LIMIT 1;
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('role "%s" may not %s namespace %s', memory_private.caller(),
                CASE WHEN to_write THEN 'write to' ELSE 'read' END, memory_private.shown(tenant)),
            HINT = 'An admin can call memory.grant_namespace(role, namespace).';
    END IF;
    RETURN tenant;
END
$$;

-- Every public routine that takes a namespace starts with this.
CREATE OR REPLACE FUNCTION memory_private.authorized(namespace text, to_write boolean)
RETURNS text LANGUAGE sql
RETURN CASE
    WHEN memory_private.caller_is_admin() THEN memory_private.checked_name('namespace', namespace)
    ELSE memory_private.granted(memory_private.checked_name('namespace', namespace), to_write)
END;

CREATE OR REPLACE FUNCTION memory_private.set_access(role_name text, tenant text, allowed boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    who CONSTANT regrole := quote_ident(memory_private.checked_name('role', role_name));
BEGIN
    IF allowed THEN
        INSERT INTO memory_private.access (namespace, grantee) VALUES (tenant, who)
        ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM memory_private.access AS a
        WHERE a.grantee = who AND (a.namespace = tenant OR tenant IS NULL);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory.grant_namespace(role text, namespace text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.set_access(role, memory_private.checked_name('namespace', namespace), TRUE);

COMMENT ON FUNCTION memory.grant_namespace IS
'Lets a reader or writer role, and its members, reach one namespace.';

CREATE OR REPLACE FUNCTION memory.grant_all_namespaces(role text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.set_access(role, NULL, TRUE);

COMMENT ON FUNCTION memory.grant_all_namespaces IS
'Lets a reader or writer role, and its members, reach every namespace, present and future.';

CREATE OR REPLACE FUNCTION memory.revoke_namespace(role text, namespace text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.set_access(role, memory_private.checked_name('namespace', namespace), FALSE);

COMMENT ON FUNCTION memory.revoke_namespace IS
'Undoes grant_namespace. A role that was granted all namespaces keeps them.';

CREATE OR REPLACE FUNCTION memory.revoke_all_namespaces(role text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.set_access(role, NULL, FALSE);

COMMENT ON FUNCTION memory.revoke_all_namespaces IS
'Takes back every namespace that was granted to the role, one by one or all at once.';

CREATE OR REPLACE VIEW memory.grants AS
SELECT
    grantee AS role,
    namespace
FROM memory_private.access;

COMMENT ON VIEW memory.grants IS
'Which role reaches which namespace. A NULL namespace stands for all of them.';
