// Stands in for the host's <omp.h>, since host code is only type-checked.
#pragma once

typedef struct { void *state; } omp_lock_t, omp_nest_lock_t;

extern "C" {
int omp_get_max_threads();
int omp_get_num_procs();
int omp_get_num_threads();
int omp_get_thread_num();
double omp_get_wtime();
void omp_set_num_threads(int);
}
