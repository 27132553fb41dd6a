// launch: grid=1 block=1
// before: k<size_t>, k<unsigned,1>, pick<true>, inner::pick<Mode::Slow>(int *), plain
// kernel: k<char,TWO>
// expect: out = [8, 4, 1, 30, 21, 5]
#define TWO 2
enum class Mode { Fast = 20, Slow };

template <class T, int At = 0> __global__ void k(int *out) { out[At] = sizeof(T); }
namespace outer::inner {
template <bool On> static __global__ void pick(int *out) { out[3] = On ? 30 : 40; }
template <Mode M> __global__ void pick(int *out) { out[4] = (int)M; }
}
template <int N = 5> __global__ void plain(int *out) { out[5] = N; }
