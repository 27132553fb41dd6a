// The work-item functions. libclc's know no global offset and no get_work_dim.

#include "builtin.h"

// The worker defines these: as variables that the launcher sets, or the last two as zeros if no launch needs them.
extern constant uint __kpipe_work_dim;
// The global id of the launch's first work-item.
extern constant ulong __kpipe_global_offset[3];
// A range with smaller groups at its edges, or too many groups, takes several launches. These rows are what to
// add to one launch's numbers to get the range's.
extern constant ulong __kpipe_part[5][3];

typedef enum { FIRST_GROUP, FIRST_ITEM, OTHER_GROUPS, OTHER_ITEMS, MISSING_ITEMS } Row;

static size_t part(Row row, uint dim) { return dim < 3 ? __kpipe_part[row][dim] : 0; }

static size_t first_id(uint dim) { return dim < 3 ? __kpipe_global_offset[dim] : 0; }

#define PER_DIMENSION(name, reg, beyond)                                                                     \
  size_t name(uint dim) {                                                                                    \
    return dim == 0   ? (uint)__nvvm_read_ptx_sreg_##reg##_x()                                               \
           : dim == 1 ? (uint)__nvvm_read_ptx_sreg_##reg##_y()                                               \
           : dim == 2 ? (uint)__nvvm_read_ptx_sreg_##reg##_z()                                               \
                      : beyond;                                                                              \
  }

BUILTIN PER_DIMENSION(get_local_id, tid, 0)
BUILTIN PER_DIMENSION(get_local_size, ntid, 1)
static PER_DIMENSION(block_index, ctaid, 0)
static PER_DIMENSION(block_count, nctaid, 1)

BUILTIN uint get_work_dim(void) { return __kpipe_work_dim; }

BUILTIN size_t get_enqueued_local_size(uint dim) { return get_local_size(dim) + part(MISSING_ITEMS, dim); }

BUILTIN size_t get_group_id(uint dim) { return block_index(dim) + part(FIRST_GROUP, dim); }

BUILTIN size_t get_num_groups(uint dim) { return block_count(dim) + part(OTHER_GROUPS, dim); }

BUILTIN size_t get_global_offset(uint dim) { return first_id(dim) - part(FIRST_ITEM, dim); }

BUILTIN size_t get_global_size(uint dim) {
  return block_count(dim) * get_local_size(dim) + part(OTHER_ITEMS, dim);
}

static size_t in_launch(uint dim) { return block_index(dim) * get_local_size(dim) + get_local_id(dim); }

static size_t position(uint dim) { return in_launch(dim) + part(FIRST_ITEM, dim); }

BUILTIN size_t get_global_id(uint dim) { return in_launch(dim) + first_id(dim); }

BUILTIN size_t get_global_linear_id(void) {
  return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
