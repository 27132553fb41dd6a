// Where the two languages differ in silence.
#include <cstddef>
#include <cstring>

// The counts are loaded, so that the compiler leaves them to the GPU.
__global__ void shifts(const int *in, int *out) {
    volatile int count = threadIdx.x * 2;
    int n = count, v = in[threadIdx.x];
    unsigned mask = 1u << n, bits = v;
    unsigned char small = 0x81;
    long long wide = v;
    bits >>= n;
    wide <<= n;
    small <<= n & 7;
    out[threadIdx.x] = mask + bits + (v >> n) + (wide >> 32) + small;
}

struct Flags {
    bool a, // A comment can end as a declaration does;
        b;
    char c;
    bool many[3];
};
__device__ void toggle(bool *flag) { *flag = !*flag; }

__global__ void booleans(const int *in, int *out) {
    int v = in[threadIdx.x];
    Flags flags = {bool(v & 256), 0.25f * threadIdx.x > 1, 'c', {true}};
    bool fraction = 0.5f * (v & 1), pointer = in, sum = v & 2, taken = v & 0x10000;
    sum += 2;
    flags.b |= v & 4;
    flags.many[1] ^= fraction;
    toggle(&taken);
    float f = threadIdx.x;
    out[threadIdx.x] = flags.a + 2 * flags.b + 4 * fraction + 8 * pointer + 16 * sum + 32 * taken + 64 * flags.many[1] +
                       128 * !f + (f ? 256 : 0) + 512 * (f && v) + 1024 * sizeof(Flags) - -flags.a + ~flags.b;
}

struct Mixed { char a; float3 b; double4_16a c; short2 d; uchar3 e; };
struct __attribute__((packed)) Packed { char a; int b; short c; };
struct __align__(32) Wide { char a; alignas(8) char b; };
#pragma pack(push, 2)
struct Pragma { char a; int b; };
#pragma pack(pop)

__global__ void layouts(const int *in, int *out) {
    int t = threadIdx.x;
    int3 three = reinterpret_cast<const int3 *>(in)[t / 4];
    const Mixed &mixed = reinterpret_cast<const Mixed *>(in)[1];
    Packed packed = reinterpret_cast<const Packed *>(in)[t / 4];
    Wide wide = reinterpret_cast<const Wide *>(in)[t / 16];
    int4 four = {1, 2};
    int *lane = &four.z;
    *lane = t;
    dim3 index = threadIdx, size(2);
    uint3 block = blockDim;
    unsigned copied;
    memcpy(&copied, (const char *)in + t, sizeof copied);
    out[t] = three.z ^ mixed.d.y ^ mixed.e.z ^ packed.b ^ packed.c ^ wide.b ^ reinterpret_cast<const Pragma *>(in)[3].b ^ copied ^
             (four.z + four.w + index.x + size.y + block.x + sizeof(Mixed) + sizeof(float3) + offsetof(Mixed, d) + alignof(Wide));
}

__global__ void numbers(const int *in, int *out) {
    int t = threadIdx.x;
    long long wrapped = threadIdx.x - 1;
    float large = in[t] * 4.0f, step = 1;
    int saturated = large, scaled = t;
    unsigned positive = large;
    scaled *= 1e8f;
    step++;
    float before = step--;
    out[t] = (wrapped >> 32) + (threadIdx.x - 5 < 3) + (-1 < threadIdx.x) + (threadIdx.x - 40) / 7 + saturated / 3 + positive / 5 +
             scaled / 7 + int(before + ++step) + 0b101 + 1'000 + 017 + (-2147483648 < 0) + (0xffffffff > 0) + '\n' + abs(t - 9) / -2;
}

#define TWICE(x) (2 * (x))
__device__ int draw(int &state) { return state = state * 5 + 1; }
__device__ int weigh(int a, int b) { return a * 3 + b; }

__global__ void order(const int *in, int *out) {
    int list[8] = {}, i = 0, state = in[threadIdx.x] & 7;
    list[i++] = i + 5;
    list[i] = i++;
    list[state & 7] += draw(state);
    state += draw(state);
    i = i++ + 2;
    int2 pair = make_int2(draw(state), draw(state));
    int braces[2] = {draw(state), draw(state)};
    int sum = TWICE(weigh(draw(state), draw(state))) + pair.x - pair.y + braces[0] - braces[1] + i;
    for (int item : list) sum = sum * 3 + item;
    out[threadIdx.x] = sum;
}

// Words that OpenCL has taken.
__device__ int dot(int local, int global) { int half = local / 2, kernel = global; return half + kernel; }
struct clamp { int constant, uint; };

__global__ void step(const int *in, int *out) {
    int min = 3, barrier = 4, tmp = 1, float4 = 2;
    clamp uchar = {min, barrier};
    __syncthreads();
    if (int generic = in[threadIdx.x] & 3; generic > 1) goto read_only;
    do { tmp += 2; } while (tmp < 9);
read_only:
    while (int rest = tmp % 4) { tmp++; if (rest == 1) continue; min += rest; }
    out[threadIdx.x] = dot(uchar.constant, uchar.uint) + ::min(min, tmp) + float4 + tmp;
}

// Neighbours store to the lanes of one vector.
__global__ void lanes(const int *in, int *out) {
    __shared__ int2 pairs[32];
    int t = threadIdx.x;
    int2 *results = (int2 *)out;
    if (t & 1) pairs[t / 2].y = in[t]; else pairs[t / 2].x = t;
    __syncthreads();
    if (t & 1) results[t / 2].x = pairs[t / 2].y; else results[t / 2].y += pairs[t / 2].x + 1;
}

// A function that only waits is still called.
__device__ void wait_for(const volatile int &flag) { while (!flag) {} }

__global__ void waits(const int *in, int *out) {
    __shared__ volatile int flag, value;
    if (threadIdx.x == 0) flag = value = 0;
    __syncthreads();
    if (threadIdx.x == 63) { value = in[0]; __threadfence_block(); flag = 1; }
    if (threadIdx.x < 32) { wait_for(flag); out[threadIdx.x] = value; }
}
