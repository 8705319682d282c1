// npm install && PG_MEMORY_DSN="$(pg-memory dsn)" node stage_and_recall.js
import pg from "pg";

const db = new pg.Client({ connectionString: process.env.PG_MEMORY_DSN });
await db.connect();

// With seq, the event id is the same from any client, so a turn sent twice is stored once.
const staged = await db.query("SELECT memory.stage($1, $2, $3, $4, seq => $5) AS event_id", [
  "ana", "monday", "user", "My café in Köln opens at seven.", 1,
]);
console.log(staged.rows[0].event_id);

const recalled = await db.query("SELECT content FROM memory.recall($1, $2, k => 3)", [
  "ana", "When does the café open?",
]);
for (const { content } of recalled.rows) console.log(content);

await db.end();
