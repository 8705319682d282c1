module stage_and_recall

go 1.19

require github.com/lib/pq v1.10.7
