/* The names, files and lines of a JVM's methods. */
#pragma once

#include "util/record/java/jvm.h"

/* An index in a method's bytecodes that stands for no line in particular. */
#define JAVA_NO_INDEX UINT32_MAX

struct java_method {
	uint64_t constant_part, pool, class;
	uint64_t name, class_name; /* symbols */
	uint64_t bytecodes, bytecode_count;
};

/* Fails unless @address leads to all that a method has. */
bool java_method__read(struct java_method *method, struct jvm *jvm, uint64_t address);

/* Whether it is the method that was at @address when the sample was taken. */
bool java_method__is_trusted(const struct java_method *method, struct jvm *jvm, uint64_t address);

/* The site of the bytecode at @index, which has one frame. Fails if the names are no names. */
bool java_method__site(const struct java_method *method, struct jvm *jvm, uint32_t index,
		       struct java_site *site);
