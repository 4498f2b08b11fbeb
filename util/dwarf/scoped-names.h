/*
 * Which function of the source a DIE stands for. A linkage name says that, but gcc gives none to
 * lambdas, to methods of local classes or to anything in an anonymous namespace: their DIEs say
 * just "operator()" or "run". Their names are made from the DIEs around them.
 */
#pragma once

#include "util/base/hash.h"
#include "util/dwarf/die.h"

/* Remembers the children of the DIEs that it has searched. A zeroed one is empty. */
struct scoped_names {
	struct u64_map parents; /* the address of a DIE in memory -> its index in @children */
	VEC(struct die_vec) children;
};

/*
 * Appends a name such as "(anonymous namespace)::Lexer::run" or "main::{lambda#2}::operator()".
 * Returns false, and appends nothing, if die__linkage_name() says as much.
 */
bool scoped_names__write(struct scoped_names *names, Dwarf_Die *function, bool with_parameters,
			 struct strbuf *out);

void scoped_names__deinit(struct scoped_names *names);
