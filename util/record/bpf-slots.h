/* The places in a stub's jump table, in the order in which their programs run. */
#pragma once

enum bpf_slot { SLOT_GO, SLOT_PYTHON, SLOT_COUNT };
