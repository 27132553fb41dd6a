// Two constant variables point to each other, and a kernel before this one has read them.
// launch: grid=1 block=4
// before: peek
// expect: out = [1, 2, 1, 2]

struct Node { const Node *next; int value; };
extern __constant__ const Node odd;
__constant__ const Node even = {&odd, 1};
__constant__ const Node odd = {&even, 2};
extern "C" __global__ void peek(int *out) { out[8] = odd.next->value; }
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  const Node *at = &even;
  for (int i = 0; i < t; i++) at = at->next;
  out[t] = at->value;
}
