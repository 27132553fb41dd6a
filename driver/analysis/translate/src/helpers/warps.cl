// A warp is a sub-group of 32. Compilers declare the functions for those only in later versions of the language.

#if !defined(cl_khr_subgroups) && !defined(__opencl_c_subgroups)
uint __attribute__((overloadable)) get_sub_group_local_id(void);
#endif

#if !defined(cl_khr_subgroups) && !defined(__opencl_c_subgroups)
void __attribute__((overloadable)) sub_group_barrier(cl_mem_fence_flags flags);
#endif

#ifndef cl_khr_subgroup_shuffle
uint __attribute__((overloadable)) sub_group_shuffle(uint value, uint lane);
#endif

#ifndef cl_khr_subgroup_ballot
uint4 __attribute__((overloadable)) sub_group_ballot(int predicate);
#endif

uint cuda_activemask(void) { return sub_group_ballot(1).x; }

uint cuda_ballot_sync(uint mask, int predicate) { return sub_group_ballot(predicate).x & mask; }

int cuda_all_sync(uint mask, int predicate) { return cuda_ballot_sync(mask, !predicate) == 0; }

int cuda_any_sync(uint mask, int predicate) { return cuda_ballot_sync(mask, predicate) != 0; }

int cuda_uni_sync(uint mask, int predicate) { return cuda_all_sync(mask, predicate) | !cuda_any_sync(mask, predicate); }

@T int uint float
$T cuda_from_lane_$T($T value, uint lane) { return as_$T(sub_group_shuffle(as_uint(value), lane)); }

@T long ulong double
$T cuda_from_lane_$T($T value, uint lane) {
    uint2 bits = as_uint2(value);
    return as_$T((uint2)(sub_group_shuffle(bits.x, lane), sub_group_shuffle(bits.y, lane)));
}

@H half bfloat16
cuda_$H cuda_from_lane_$H(cuda_$H value, uint lane) { return (cuda_$H){sub_group_shuffle((uint)value.x, lane)}; }

@H half bfloat16
cuda_$H2 cuda_from_lane_$H2(cuda_$H2 value, uint lane) {
    uint bits = sub_group_shuffle(upsample(value.y.x, value.x.x), lane);
    return (cuda_$H2){{bits}, {bits >> 16}};
}

@P,T ,int ,uint ,float ,long ,ulong ,double cuda_,half cuda_,half2 cuda_,bfloat16 cuda_,bfloat162
$P$T cuda_shfl_sync_$T(uint mask, $P$T value, int source, int width) {
    return cuda_from_lane_$T(value, (get_sub_group_local_id() & -width) | (source & (width - 1)));
}

@P,T ,int ,uint ,float ,long ,ulong ,double cuda_,half cuda_,half2 cuda_,bfloat16 cuda_,bfloat162
$P$T cuda_shfl_up_sync_$T(uint mask, $P$T value, uint delta, int width) {
    int lane = get_sub_group_local_id(), source = lane - (int)(delta & 31);
    return cuda_from_lane_$T(value, source >= (lane & -width) ? source : lane);
}

@P,T ,int ,uint ,float ,long ,ulong ,double cuda_,half cuda_,half2 cuda_,bfloat16 cuda_,bfloat162
@F,D,O down,uint,+ xor,int,^
$P$T cuda_shfl_$F_sync_$T(uint mask, $P$T value, $D delta, int width) {
    int lane = get_sub_group_local_id(), source = lane $O (delta & 31);
    return cuda_from_lane_$T(value, source < (lane & -width) + width ? source : lane);
}

@T int uint
@F,O add,+ and,& or,| xor,^
$T cuda_reduce_$F_sync_$T(uint mask, $T value) {
    uint own = get_sub_group_local_id(), others = mask & cuda_activemask() & ~(1u << own);
    $T result = value;
    for (uint lane = 0; lane < 32; lane++) {
        $T other = cuda_from_lane_$T(value, others >> lane & 1 ? lane : own);
        result = others >> lane & 1 ? (uint)result $O other : result;
    }
    return result;
}

@T int uint
@F min max
$T cuda_reduce_$F_sync_$T(uint mask, $T value) {
    uint own = get_sub_group_local_id(), others = mask & cuda_activemask() & ~(1u << own);
    $T result = value;
    for (uint lane = 0; lane < 32; lane++) {
        $T other = cuda_from_lane_$T(value, others >> lane & 1 ? lane : own);
        result = others >> lane & 1 ? $F(result, other) : result;
    }
    return result;
}

@T,U int,uint uint,uint float,uint long,ulong ulong,ulong double,ulong
uint cuda_match_any_sync_$T(uint mask, $T value) {
    uint own = get_sub_group_local_id(), matching = 0;
    mask &= cuda_activemask();
    for (uint lane = 0; lane < 32; lane++)
        matching |= (uint)(cuda_from_lane_$U(as_$U(value), mask >> lane & 1 ? lane : own) == as_$U(value)) << lane;
    return matching & mask;
}

// OpenCL has no barrier for a part of a sub-group. Those lanes meet in a vote, with fences around it.
void cuda_syncwarp(uint mask) {
    if (mask == 0xffffffff) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } else {
        mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        sub_group_ballot(1);
        mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
