// Three-lane vectors in a table of structs, with a pointer after them.
// launch: grid=1 block=2
// expect: out = [3, 4, 7, 20, 13, 14, 17, 10]

typedef struct { short3 corner; char tag; uchar3 colour; constant int *weight; } Entry;
constant int weights[2] = {10, 20};
constant Entry entries[2] = {
    {(short3)(1, 2, 3), 4, (uchar3)(5, 6, 7), &weights[1]},
    {(short3)(11, 12, 13), 14, (uchar3)(15, 16, 17), &weights[0]},
};
kernel void k(global int4 *out) {
  constant Entry *entry = &entries[get_global_id(0)];
  out[get_global_id(0)] = (int4)(entry->corner.z, entry->tag, entry->colour.z, *entry->weight);
}
