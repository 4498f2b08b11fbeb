/*
 * Whether what lies at an address now is what lay there when the sample was taken.
 *
 * The JVM is read a moment after each sample. In between it may unload a class or drop a
 * compilation, and give the space to another, whose name would then be wrong. So we note what was
 * seen at each address and since when. Something that is new to us is believed only if it replaced
 * nothing that we knew, and no class has been unloaded since the sample.
 */
#pragma once

#include "util/base/hash.h"

struct jvm;

/* A zeroed one is empty. */
struct sightings {
	struct u64_map by_address;
	VEC(struct code_sighting) items;

	uint64_t counter; /* the address of a number that changes when classes are unloaded */
	uint64_t count;
	uint64_t count_changed_at; /* when that was noticed */
	uint64_t replaced_at; /* when something was last found in another's place */
};

/* Finds the counter. */
void sightings__start(struct jvm *jvm);

/* Reads the counter. It must be read now and then, to tell when it changed. */
void sightings__watch(struct jvm *jvm);

/* For the nmethod at @start with compilation number @id, in which the sample has @pc. */
bool sightings__trust_code(struct jvm *jvm, uint64_t start, uint64_t pc, uint64_t id);

/* For the method at @address, given a hash of what it points to. */
bool sightings__trust_method(struct jvm *jvm, uint64_t address, uint64_t hash);

void sightings__deinit(struct sightings *sightings);
