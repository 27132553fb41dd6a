// launch: grid=1 block=1
// expect: error mentioning "missing"
template <class T> struct Box { typename T::missing value; }; // <- source-error
struct Plain {};

void host() { Box<Plain> first; }
__global__ void k(int *out) { out[0] = sizeof(Box<Plain>); }
