-- A procedure that commits can be neither SECURITY DEFINER nor carry SET. So the cells only loop
-- and commit, with the caller's rights, around definer functions that do the work.

-- Each step must see what other workers committed, whatever the session's default isolation. And
-- pg_cron runs the cells as a superuser, so each of their transactions pins its path.
CREATE OR REPLACE PROCEDURE memory_private.next_transaction() LANGUAGE plpgsql AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
END
$$;

-- One round: a batch of each urgent step for each namespace, then one batch of background work,
-- resuming after `lane` and `tenant`. So no import or document holds up another tenant's turns.
CREATE OR REPLACE PROCEDURE memory_private.run_round(
    horizon timestamptz, by_hand boolean, INOUT embedding boolean,
    INOUT lane memory_private.step, INOUT tenant text, OUT outcome text
) LANGUAGE plpgsql AS $$
DECLARE
    here record;
    result text;
    resumed CONSTANT boolean := lane IS NOT NULL;
BEGIN
    outcome := 'idle';
    here := memory_private.next_lane('index', NULL, horizon, by_hand, embedding);
    WHILE here.lane IS NOT NULL LOOP
        IF here.lane >= 'split' AND (here.lane, here.tenant COLLATE "C") <= (lane, tenant) THEN
            here := memory_private.next_lane(lane, tenant, horizon, by_hand, embedding);
            CONTINUE;
        END IF;
        result := memory_private.work(here.tenant, here.lane, horizon, by_hand);
        CALL memory_private.next_transaction();
        embedding := embedding AND result <> 'outage';
        outcome := CASE WHEN result = 'busy' AND outcome <> 'worked' THEN 'busy' ELSE 'worked' END;
        EXIT WHEN here.lane >= 'split' AND result <> 'busy';
        here := memory_private.next_lane(here.lane, here.tenant, horizon, by_hand, embedding);
    END LOOP;
    lane := here.lane;
    tenant := here.tenant;
    IF resumed THEN
        outcome := 'worked';  -- the lanes before the one it resumed at are still to be looked at
    END IF;
END
$$;

CREATE OR REPLACE PROCEDURE memory.run_realtime() LANGUAGE plpgsql AS $$
DECLARE
    horizon CONSTANT pg_catalog.timestamptz := pg_catalog.clock_timestamp();
    embedding pg_catalog.bool := true;
    lane memory_private.step;
    tenant pg_catalog.text;
    outcome pg_catalog.text;
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    LOOP
        CALL memory_private.run_round(horizon, true, embedding, lane, tenant, outcome);
        EXIT WHEN outcome = 'idle';
        PERFORM pg_catalog.pg_sleep(0.02) WHERE outcome = 'busy';
        SET LOCAL synchronous_commit = off;
        PERFORM memory_private.note_run('realtime');
        CALL memory_private.next_transaction();
    END LOOP;
    PERFORM memory_private.note_run('realtime');
END
$$;

COMMENT ON PROCEDURE memory.run_realtime IS
'Indexes and embeds turns, facts and documents. Returns once all that was committed before the call
is done or recorded as failed, even if another worker took part of it. Needs autocommit.';

CREATE OR REPLACE PROCEDURE memory.serve_realtime(linger interval DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    moment pg_catalog.timestamptz := pg_catalog.clock_timestamp();
    deadline CONSTANT pg_catalog.timestamptz :=
        moment OPERATOR(pg_catalog.+) coalesce(linger, interval '5 minutes');
    next_note pg_catalog.timestamptz := moment;
    next_embed pg_catalog.timestamptz := moment;
    embedding pg_catalog.bool;
    lane memory_private.step;
    tenant pg_catalog.text;
    outcome pg_catalog.text;
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    PERFORM memory_private.tend_graphs();
    LOOP
        IF moment >= next_note THEN
            PERFORM memory_private.note_run('realtime');
            next_note := moment + interval '30 seconds';
        END IF;
        CALL memory_private.next_transaction();
        embedding := moment >= next_embed;
        CALL memory_private.run_round(moment, false, embedding, lane, tenant, outcome);
        IF moment >= next_embed AND NOT embedding THEN
            next_embed := pg_catalog.clock_timestamp() + interval '5 seconds';
        END IF;
        EXIT WHEN pg_catalog.clock_timestamp() >= deadline;
        IF outcome <> 'worked' THEN
            PERFORM pg_catalog.pg_sleep(0.2);
        END IF;
        moment := pg_catalog.clock_timestamp();
    END LOOP;
END
$$;

COMMENT ON PROCEDURE memory.serve_realtime IS
'The scheduled form of run_realtime. It polls five times a second for `linger` (5 minutes), so the
model is loaded once and not on each tick. While there is no work it does not start Python.';
