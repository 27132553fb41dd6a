// The work-item functions. libclc's know no global offset and no get_work_dim.

#include "builtin.h"

// The worker defines both: as variables that the launcher sets, or the offset as zeros if no launch has one.
extern constant uint __kpipe_work_dim;
extern constant ulong __kpipe_global_offset[3];

#define PER_DIMENSION(name, reg, beyond)                                                                     \
  BUILTIN size_t name(uint dim) {                                                                            \
    return dim == 0   ? (uint)__nvvm_read_ptx_sreg_##reg##_x()                                               \
           : dim == 1 ? (uint)__nvvm_read_ptx_sreg_##reg##_y()                                               \
           : dim == 2 ? (uint)__nvvm_read_ptx_sreg_##reg##_z()                                               \
                      : beyond;                                                                              \
  }

PER_DIMENSION(get_local_id, tid, 0)
PER_DIMENSION(get_local_size, ntid, 1)
PER_DIMENSION(get_enqueued_local_size, ntid, 1)
PER_DIMENSION(get_group_id, ctaid, 0)
PER_DIMENSION(get_num_groups, nctaid, 1)

BUILTIN uint get_work_dim(void) { return __kpipe_work_dim; }

BUILTIN size_t get_global_offset(uint dim) { return dim < 3 ? __kpipe_global_offset[dim] : 0; }

BUILTIN size_t get_global_size(uint dim) { return get_num_groups(dim) * get_local_size(dim); }

static size_t position(uint dim) { return get_group_id(dim) * get_local_size(dim) + get_local_id(dim); }

BUILTIN size_t get_global_id(uint dim) { return position(dim) + get_global_offset(dim); }

BUILTIN size_t get_global_linear_id(void) {
  return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
