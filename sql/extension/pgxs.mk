# Runs beside the generated control file and scripts. Use `make install` at the top of the checkout.
EXTENSION = pg_memory
DATA = $(wildcard pg_memory--*.sql)

include $(shell $(PG_CONFIG) --pgxs)
