// Kernels of each kind of range and argument. It prints the device's name, and is part of the GPU check.
//
//   launches             builds its kernels
//   launches save FILE   also writes their binary
//   launches load FILE   builds nothing

#include "host.h"

static const char *const SOURCE =
    "kernel void place(global int *out) {"
    "  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);"
    "  out += 4 * get_global_linear_id();"
    "  out[0] = get_global_id(0) * 1000 + get_global_id(1);"
    "  out[1] = get_group_id(0) * 1000 + get_group_id(1);"
    "  out[2] = work_group_reduce_add(1) * 1000 + get_num_groups(0) * get_num_groups(1);"
    "  out[3] = x == get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0) && y < get_global_size(1);"
    "}"
    "kernel void tall(global int *out) { atomic_max(out, get_group_id(1)); atomic_inc(out + 1); }"
    "global int total = 100;"
    "kernel void add(int step) { total += step; }"
    "kernel void tell(global int *out) { *out = total; printf(\"total %d\\n\", total); }"
    "typedef struct { char tag; double weight; } Pair;"
    "kernel void reverse(global int *out, constant int *in, local int *tile, Pair pair) {"
    "  int i = get_local_id(0);"
    "  tile[i] = in[i] * pair.weight + pair.tag;"
    "  barrier(CLK_LOCAL_MEM_FENCE);"
    "  out[i] = sub_group_shuffle_xor(tile[3 - i], 1) + 1000 * sub_group_ballot(i > 1).x;"
    "}"
    "kernel void blend(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {"
    "  write_imagef(out, (int2)0, read_imagef(in, sampler, (float2)(1.25f, 0.5f)));"
    "}";

static cl_program program;

static void uneven_range_with_offset(void) {
  cl_kernel place = kernel_of(program, "place");
  cl_mem out = new_buffer(16 * 10 * 5, NULL);
  SET(place, 0, out);
  OK(clEnqueueNDRangeKernel(queue, place, 2, SIZES(7, 20), SIZES(10, 5), SIZES(4, 3), NO_EVENTS));
  for (int i = 0; i < 50; i++) {
    int x = i % 10, y = i / 10;
    IS(int_at(out, 4 * i), (7 + x) * 1000 + 20 + y);
    IS(int_at(out, 4 * i + 1), x / 4 * 1000 + y / 3);
    IS(int_at(out, 4 * i + 2), (x < 8 ? 4 : 2) * (y < 3 ? 3 : 2) * 1000 + 6);
    IS(int_at(out, 4 * i + 3), 1);
  }
}

static void more_groups_than_a_grid_has(void) {
  cl_kernel tall = kernel_of(program, "tall");
  cl_mem out = new_buffer(8, NULL);
  SET(tall, 0, out);
  OK(clEnqueueNDRangeKernel(queue, tall, 2, NULL, SIZES(1, 70000), SIZES(1, 1), NO_EVENTS));
  HOLDS(int_at(out, 0) == 69999 && int_at(out, 1) == 70000);
}

static void variable(void) {
  cl_kernel add = kernel_of(program, "add"), tell = kernel_of(program, "tell");
  cl_mem out = new_buffer(4, NULL);
  SET(add, 0, 11);
  SET(tell, 0, out);
  OK(clEnqueueTask(queue, add, NO_EVENTS));
  OK(clEnqueueNDRangeKernel(queue, MADE(clCloneKernel(add, &status)), 1, SIZES(5), SIZES(1), NULL, NO_EVENTS));
  OK(clEnqueueTask(queue, tell, NO_EVENTS));
  IS(int_at(out, 0), 122);
}

static void arguments(void) {
  cl_kernel reverse = kernel_of(program, "reverse");
  cl_mem out = new_buffer(16, NULL);
  struct { char tag; double weight; } pair = {1, 2.0};
  SET(reverse, 0, out);
  SET(reverse, 1, new_buffer(16, (int[]){10, 20, 30, 40}));
  OK(clSetKernelArg(reverse, 2, 16, NULL));
  SET(reverse, 3, pair);
  OK(clEnqueueNDRangeKernel(queue, reverse, 1, NULL, SIZES(4), SIZES(4), NO_EVENTS));
  for (int i = 0; i < 4; i++) IS(int_at(out, i), 20 * (4 - (i ^ 1)) + 1 + 1000 * 12);
}

static void images(void) {
  cl_kernel blend = kernel_of(program, "blend");
  cl_image_format grey = {CL_R, CL_FLOAT};
  cl_mem out = MADE(clCreateImage2D(context, CL_MEM_WRITE_ONLY, &grey, 1, 1, 0, NULL, &status));
  IS(clSetKernelArg(blend, 0, sizeof out, &out), CL_INVALID_ARG_VALUE);
  SET(blend, 0, MADE(clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &grey, 2, 1, 0, (float[]){0, 8}, &status)));
  SET(blend, 1, MADE(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, &status)));
  SET(blend, 2, out);
  OK(clEnqueueTask(queue, blend, NO_EVENTS));
  float pixel;
  OK(clEnqueueReadImage(queue, out, CL_TRUE, SIZES(0), SIZES(1, 1, 1), 0, 0, &pixel, NO_EVENTS));
  HOLDS(pixel == 6);
}

int main(int count, char **words) {
  start();
  puts(TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME));
  int loads = count == 3 && !strcmp(words[1], "load");
  FILE *file = count == 3 ? fopen(words[2], loads ? "rb" : "wb") : NULL;
  HOLDS(file || count == 1);
  if (loads) {
    static unsigned char binary[1 << 20];
    program = from_binary(binary, fread(binary, 1, sizeof binary, file));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  } else {
    program = built(SOURCE, "-cl-std=CL3.0");
  }
  uneven_range_with_offset();
  more_groups_than_a_grid_has();
  variable();
  arguments();
  images();
  if (file && !loads) {
    size_t size;
    unsigned char *binary = binary_of(program, &size);
    IS(fwrite(binary, 1, size, file), size);
  }
}
