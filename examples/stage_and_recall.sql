-- psql "$(pg-memory dsn)" -f examples/stage_and_recall.sql

-- With seq, the event id is the same from any client, so a turn sent twice is stored once.
SELECT memory.stage('ana', 'monday', 'user', 'My café in Köln opens at seven.', seq => 1);

SELECT content FROM memory.recall('ana', 'When does the café open?', k => 3);
