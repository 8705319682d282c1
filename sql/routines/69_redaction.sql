-- Taking erased text out of the recall log.

CREATE OR REPLACE FUNCTION memory_private.redact_log(ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE memory_private.recall_log AS l SET query = NULL, arguments = NULL
    WHERE l.ctid = ANY(ARRAY(
        SELECT cited.ctid FROM unnest(ids) AS gone (id), LATERAL (
            SELECT x.ctid FROM memory_private.recall_log AS x
            WHERE x.memory_ids @> ARRAY[gone.id] AND x.query IS NOT NULL OFFSET 0
        ) AS cited));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.redact_queries(tenant text, queries text [])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE memory_private.recall_log AS l SET query = NULL, arguments = NULL
    WHERE queries <> '{}' AND l.namespace = tenant
        AND (l.query IN (SELECT unnest(queries))) IS TRUE;
END
$$;

-- The search terms of memories that are about to go. Only logged queries are matched against them.
CREATE OR REPLACE FUNCTION memory_private.terms_in(tenant text, ids bigint []) RETURNS text []
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT unnest(coalesce(indexed.terms, memory_private.py_terms(i.content)))
        FROM unnest(ids) AS gone (id)
        CROSS JOIN memory_private.item_at(tenant, gone.id) AS i
        LEFT JOIN LATERAL (
            SELECT (
                SELECT t.terms FROM memory_private.passage_text AS t
                WHERE t.namespace = tenant AND t.ordinal = p.ordinal)
            FROM memory_private.passages_of(i.edition, i.id) AS p OFFSET 0
        ) AS indexed ON true
        WHERE EXISTS (SELECT FROM memory_private.recall_log AS l WHERE l.namespace = tenant));
END
$$;

-- Takes memories out of recall, with the logged queries that returned them. A query that holds a
-- word of theirs goes too, whatever it returned, once no indexed memory has that word.
CREATE OR REPLACE FUNCTION memory_private.efface(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    terms text[] := memory_private.terms_in(tenant, ids);
    telling text[];
BEGIN
    PERFORM memory_private.withdraw(tenant, ids);
    PERFORM memory_private.redact_log(ids);
    terms := ARRAY(
        SELECT word FROM unnest(terms) AS word WHERE NOT EXISTS (
            SELECT FROM memory_private.posting AS b WHERE b.namespace = tenant AND b.term = word
            OFFSET 0));
    IF terms = '{}' THEN
        RETURN;
    END IF;
    telling := ARRAY(
        SELECT asked.query FROM (
            SELECT DISTINCT l.query FROM memory_private.recall_log AS l WHERE l.namespace = tenant
            OFFSET 0
        ) AS asked, unnest(memory_private.py_terms(asked.query)) AS word
        WHERE (word IN (SELECT unnest(terms))) IS TRUE);
    PERFORM memory_private.redact_queries(tenant, telling);
END
$$;
