// Shared memory for group.cl, with a slot for each warp. OpenCL C can declare it only inside a kernel.

#define SHARED __attribute__((address_space(3)))

__attribute__((loader_uninitialized)) SHARED long __kpipe_group_slots[32];

__attribute__((always_inline)) SHARED long *__kpipe_slots(void) { return __kpipe_group_slots; }
