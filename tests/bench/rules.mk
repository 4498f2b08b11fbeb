# make bench PERF=/path/to/newest/perf [SAMPLY=...] [ROWS='flat dumps*'] [TURNS=5]
PERF ?= perf
SAMPLY ?= samply
WORKLOADS ?= ../shared/workloads
BENCH_CACHE ?= build/bench
TURNS ?= 3

.PHONY: bench

bench:
	@tools/packages install build bench
	@$(MAKE) all
	@set -f; /usr/bin/python3 -B tests/bench/bench.py --profiler '$(abspath $(PROGRAM))' \
		--perf '$(PERF)' --samply '$(SAMPLY)' --workloads '$(WORKLOADS)' \
		--cache '$(BENCH_CACHE)' --turns $(TURNS) $(ROWS)
