# Runs beside the generated control file and scripts. Use `make install` at the top of the checkout.
EXTENSION = pg_memory
DATA = $(wildcard pg_memory--*.sql)

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
