// Atomic operations that OpenCL 1.2 lacks, block-wide votes, and copies of bytes.

@S global local
@T,U,X float,uint,atomic double,ulong,atom
$T cuda_atomicAdd_$T_$S(volatile $S $T *address, $T value) {
    volatile $S $U *bits = (volatile $S $U *)address;
    $U expected, found = $X_add(bits, ($U)0);
    do {
        expected = found;
        found = $X_cmpxchg(bits, expected, as_$U(as_$T(expected) + value));
    } while (found != expected);
    return as_$T(found);
}

@S global local
uint cuda_atomicInc_uint_$S(volatile $S uint *address, uint limit) {
    uint expected, found = atomic_add(address, 0u);
    do {
        expected = found;
        found = atomic_cmpxchg(address, expected, expected >= limit ? 0 : expected + 1);
    } while (found != expected);
    return found;
}

@S global local
uint cuda_atomicDec_uint_$S(volatile $S uint *address, uint limit) {
    uint expected, found = atomic_add(address, 0u);
    do {
        expected = found;
        found = atomic_cmpxchg(address, expected, expected == 0 || expected > limit ? limit : expected - 1);
    } while (found != expected);
    return found;
}

@S global local
// Works on the aligned 32 bits around the value, all of which must lie in the buffer.
ushort cuda_atomicCAS_ushort_$S(volatile $S ushort *address, ushort compare, ushort value) {
    uint offset = (size_t)address & 2, shift = 8 * offset;
    volatile $S uint *word = (volatile $S uint *)((volatile $S char *)address - offset);
    uint expected, found = atomic_add(word, 0u);
    do {
        expected = found;
        if ((ushort)(found >> shift) != compare)
            break;
        found = atomic_cmpxchg(word, expected, (expected & ~(0xffffu << shift)) | (uint)value << shift);
    } while (found != expected);
    return found >> shift;
}

@S global local
@H half bfloat16
cuda_$H cuda_atomicAdd_$H_$S(volatile $S cuda_$H *address, cuda_$H value) {
    cuda_$H expected, found = {0};
    do {
        expected = found;
        found.x = cuda_atomicCAS_ushort_$S(&address->x, expected.x, cuda_hadd_$H(expected, value).x);
    } while (found.x != expected.x);
    return found;
}

@S global local
@H half bfloat16
cuda_$H2 cuda_atomicAdd_$H2_$S(volatile $S cuda_$H2 *address, cuda_$H2 value) {
    return (cuda_$H2){cuda_atomicAdd_$H_$S(&address->x, value.x), cuda_atomicAdd_$H_$S(&address->y, value.y)};
}

int cuda_syncthreads_count(int predicate, local int *votes) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0)
        *votes = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (predicate)
        atomic_inc(votes);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *votes;
}

int cuda_syncthreads_and(int predicate, local int *votes) { return cuda_syncthreads_count(!predicate, votes) == 0; }

int cuda_syncthreads_or(int predicate, local int *votes) { return cuda_syncthreads_count(predicate, votes) != 0; }

@T private global local
@F private global local constant
$T void *cuda_memcpy_$T_$F($T void *to, $F const void *from, ulong size) {
    for (ulong i = 0; i < size; i++)
        (($T char *)to)[i] = (($F const char *)from)[i];
    return to;
}

@T private global local
$T void *cuda_memset_$T($T void *to, int value, ulong size) {
    for (ulong i = 0; i < size; i++)
        (($T char *)to)[i] = value;
    return to;
}

// The device must let this order memory between work-groups, of which OpenCL 1.2 promises nothing.
void cuda_threadfence(cl_mem_fence_flags flags) { mem_fence(flags); }
