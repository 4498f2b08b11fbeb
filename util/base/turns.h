/*
 * Lets threads do one step of their jobs in the order of the jobs' numbers, which count from 0 with
 * no gaps. The other steps of those jobs may overlap.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct turns {
	pthread_mutex_t lock;
	pthread_cond_t passed;
	_Atomic uint64_t current;
};

#define TURNS_INIT                                                     \
	{                                                              \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
	}

/* Returns when every job before @number has had its turn. */
void turns__wait(struct turns *turns, uint64_t number);

/* Ends the current turn. */
void turns__pass(struct turns *turns);
