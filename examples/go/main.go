// go mod tidy && PG_MEMORY_DSN="$(pg-memory dsn)" go run .
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/lib/pq"
)

func main() {
	db, err := sql.Open("postgres", os.Getenv("PG_MEMORY_DSN"))
	check(err)
	defer db.Close()

	// With seq, the event id is the same from any client, so a turn sent twice is stored once.
	var eventID string
	check(db.QueryRow("SELECT memory.stage($1, $2, $3, $4, seq => $5)",
		"ana", "monday", "user", "My café in Köln opens at seven.", 1).Scan(&eventID))
	fmt.Println(eventID)

	rows, err := db.Query("SELECT content FROM memory.recall($1, $2, k => 3)",
		"ana", "When does the café open?")
	check(err)
	for rows.Next() {
		var content string
		check(rows.Scan(&content))
		fmt.Println(content)
	}
	check(rows.Err())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
