// Shared memory for group.cl, with a slot for each warp. OpenCL C can declare it only inside a kernel.

#define SHARED __attribute__((address_space(3)))

static __attribute__((loader_uninitialized)) SHARED long group_slots[32];

__attribute__((always_inline)) SHARED long *__kpipe_slots(void) { return group_slots; }
