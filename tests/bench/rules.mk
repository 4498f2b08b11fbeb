# make bench PERF=/path/to/newest/perf [SAMPLY=...] [ROWS='flat dumps*'] [TURNS=5]
# WORKLOADS=DIR names a folder with another pymix.py and heavy.cpp, whose recordings are kept apart.
PERF ?= perf
SAMPLY ?= samply
BENCH_CACHE ?= build/bench$(subst /,-,$(abspath $(WORKLOADS)))
TURNS ?= 3

.PHONY: bench

bench:
	@tools/packages install build bench
	@$(MAKE) all $(REPLAYER)
	@set -f; /usr/bin/python3 -B tests/bench/bench.py --profiler '$(abspath $(PROGRAM))' \
		--perf '$(PERF)' --samply '$(SAMPLY)' $(if $(WORKLOADS),--workloads '$(WORKLOADS)') \
		--replayer '$(REPLAYER)' --cache '$(BENCH_CACHE)' --turns $(TURNS) $(ROWS)
