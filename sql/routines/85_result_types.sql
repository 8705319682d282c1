COMMENT ON SCHEMA memory IS 'pg_memory''s public API.';
COMMENT ON SCHEMA memory_private IS 'pg_memory''s internals, which may change in any release.';

COMMENT ON TYPE memory.recalled IS 'A row of recall: one memory, with its best passage as content.';
COMMENT ON TYPE memory.fact IS 'A row of facts.';
COMMENT ON TYPE memory.turn IS 'A row of history.';
COMMENT ON TYPE memory.reached IS 'A row of related: a memory, and the entity that led to it.';
COMMENT ON TYPE memory.cited IS 'A row of why: a memory, as one recall ranked it.';
COMMENT ON TYPE memory.answer IS 'A row of used_by: an answer, and where the memory ranked for it.';
COMMENT ON TYPE memory.fact_version IS 'A row of fact_history: one value, and when it held.';
COMMENT ON TYPE memory.cell_status IS 'A row of status.';
