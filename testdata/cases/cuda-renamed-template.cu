// To nvcc an alias template that only renames a class template is that template. One that does more is not.
// launch: grid=1 block=1
// expect: out = [1, 0, 0, 4, 8]
namespace layers {
template <class T, class U> struct Pair { T first; U second; };
template <class T, class U> using Couple = Pair<T, U>;
template <class T, class U> using Swapped = Pair<U, T>;
template <class T, class U> using Fixed = const Pair<T, U>;
inline namespace v2 {
template <class T, class U> using Versioned = Pair<T, U>;
}
}
template <template <class, class> class> constexpr int is_pair = 0;
template <> constexpr int is_pair<layers::Pair> = 1;
__global__ void k(int *out) {
  out[0] = is_pair<layers::Couple>;
  out[1] = is_pair<layers::Swapped>;
  out[2] = is_pair<layers::Fixed>;
  out[3] = sizeof(layers::Couple<short, short>);
  out[4] = sizeof(layers::Versioned<int, int>);
}
