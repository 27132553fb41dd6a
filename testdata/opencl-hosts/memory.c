// Buffers, sub-buffers, rectangles, mappings and images.

#include "host.h"

static unsigned char counting[512], seen[512];

static void read_all(cl_mem buffer) { OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 512, seen, NO_EVENTS)); }

static void sub_buffers(void) {
  cl_mem whole = MADE(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 512, counting, &status));
#define PART(of, flags, ...) \
  clCreateSubBuffer(of, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){__VA_ARGS__}, &status)
  REFUSED(PART(whole, 0, 4, 8), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  REFUSED(PART(whole, 0, 128, -1), CL_INVALID_VALUE);
  REFUSED(PART(whole, CL_MEM_READ_WRITE, 128, 8), CL_INVALID_VALUE);
  cl_mem part = MADE(PART(whole, 0, 128, 64));
  REFUSED(PART(part, 0, 0, 8), CL_INVALID_MEM_OBJECT);
  IS(ASK(cl_mem_flags, clGetMemObjectInfo, part, CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  IS(clEnqueueCopyBuffer(queue, whole, part, 130, 0, 4, NO_EVENTS), CL_MEM_COPY_OVERLAP);
  OK(clEnqueueFillBuffer(queue, part, "ab", 2, 2, 4, NO_EVENTS));
  read_all(whole);
  IS(memcmp(seen + 129, (unsigned char[]){129, 'a', 'b', 'a', 'b', 134}, 6), 0);
  OK(clReleaseMemObject(whole));
  IS(int_at(part, 2), 136 | 137 << 8 | 138 << 16 | 139 << 24);
}

static void rectangles(void) {
  cl_mem cube = new_buffer(512, counting);
  memset(seen, 0, sizeof seen);
  OK(clEnqueueReadBufferRect(queue, cube, CL_TRUE, SIZES(1, 2, 1), SIZES(1, 0, 0), SIZES(2, 2, 2), 8, 64, 3, 6, seen,
                             NO_EVENTS));
  IS(memcmp(seen, (unsigned char[]){0, 81, 82, 0, 89, 90, 0, 145, 146, 0, 153, 154, 0}, 13), 0);
  // The left half of each row goes to its right half: the two interleave, and don't overlap.
#define SHIFT(by) clEnqueueCopyBufferRect(queue, cube, cube, SIZES(0), SIZES(by), SIZES(4, 8, 1), 8, 0, 8, 0, NO_EVENTS)
  IS(SHIFT(3), CL_MEM_COPY_OVERLAP);
  OK(SHIFT(4));
  read_all(cube);
  for (int i = 0; i < 128; i++) IS(seen[i], i < 64 ? i & ~4 : i);
  IS(clEnqueueWriteBufferRect(queue, cube, CL_TRUE, SIZES(0, 0, -1), SIZES(0), SIZES(1, 1, 1), 8, 64, 0, 0, seen,
                              NO_EVENTS), CL_INVALID_VALUE);
}

static void mappings(void) {
  unsigned char own[512] = {0};
  cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 512, own, &status));
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 512, counting, NO_EVENTS));
  unsigned char *mapped = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 16, 8, NO_EVENTS, &status));
  HOLDS(mapped == own + 16 && mapped[7] == 23);
  IS(ASK(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
  mapped[0] = 99;
  IS(clEnqueueUnmapMemObject(queue, buffer, own, NO_EVENTS), CL_INVALID_VALUE);
  OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
  read_all(buffer);
  HOLDS(seen[15] == 15 && seen[16] == 99 && seen[17] == 17);
  cl_mem closed = MADE(clCreateBuffer(context, CL_MEM_HOST_READ_ONLY, 8, NULL, &status));
  REFUSED(clEnqueueMapBuffer(queue, closed, CL_TRUE, CL_MAP_WRITE, 0, 8, NO_EVENTS, &status), CL_INVALID_OPERATION);
}

static void images(void) {
  cl_image_format bytes = {CL_R, CL_UNSIGNED_INT8};
  cl_image_desc cube = {CL_MEM_OBJECT_IMAGE3D, 3, 2, 2, .image_row_pitch = 4, .image_slice_pitch = 16};
  cl_mem image = MADE(clCreateImage(context, CL_MEM_USE_HOST_PTR, &bytes, &cube, counting, &status));
  cl_mem buffer = new_buffer(512, NULL);
  OK(clEnqueueCopyImageToBuffer(queue, image, buffer, SIZES(1, 0, 0), SIZES(2, 2, 2), 1, NO_EVENTS));
  read_all(buffer);
  IS(memcmp(seen, (unsigned char[]){0, 1, 2, 5, 6, 17, 18, 21, 22, 0}, 10), 0);
  IS(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(2, 0, 0), SIZES(2, 1, 1), 0, 0, seen, NO_EVENTS), CL_INVALID_VALUE);
  size_t row, slice;
  void *mapped = MADE(
      clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, SIZES(1, 1, 1), SIZES(1, 1, 1), &row, &slice, NO_EVENTS, &status));
  HOLDS(mapped == counting + 21 && row == 4 && slice == 16);

  // An array's layers lie a slice apart.
  cl_image_desc rows = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 3, .image_slice_pitch = 8};
  image = MADE(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &bytes, &rows, counting, &status));
  OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0, 1, 0), SIZES(2, 2, 1), 0, 0, seen, NO_EVENTS));
  IS(memcmp(seen, (unsigned char[]){8, 9, 16, 17}, 4), 0);
}

// The image lies in a buffer, which shows how it has stored the colour.
static unsigned filled(cl_channel_order order, cl_channel_type type, const void *colour) {
  cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, .buffer = new_buffer(4, NULL)};
  cl_mem image = MADE(clCreateImage(context, 0, &(cl_image_format){order, type}, &line, NULL, &status));
  OK(clEnqueueFillImage(queue, image, colour, SIZES(0), SIZES(1, 1, 1), NO_EVENTS));
  return int_at(line.buffer, 0);
}

static void colours(void) {
  float colour[] = {0.5f, -2, 1.5f, 0.2f};
  IS(filled(CL_BGRA, CL_UNORM_INT8, colour), 0x338000ff);
  IS(filled(CL_sRGBA, CL_UNORM_INT8, colour), 0x33ff00bc);
  IS(filled(CL_RG, CL_SNORM_INT16, colour), 0x80014000);
  IS(filled(CL_RG, CL_HALF_FLOAT, colour), 0xc0003800);
  IS(filled(CL_RGB, CL_UNORM_SHORT_565, colour), 16 << 11 | 31);
  IS(filled(CL_RA, CL_SIGNED_INT8, (int[]){-200, 1, 2, 200}), 0x7f80);
}

static int ends;
static void count_end(cl_mem memory, void *place) { IS(ends++, (size_t)place); }

static void lifetimes(void) {
  cl_mem buffer = new_buffer(4, NULL);
  OK(clSetMemObjectDestructorCallback(buffer, count_end, (void *)1));
  OK(clSetMemObjectDestructorCallback(buffer, count_end, (void *)0));
  cl_event gate = MADE(clCreateUserEvent(context, &status));
  OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 4, 1, &gate, NULL));
  OK(clReleaseMemObject(buffer));
  IS(ends, 0);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  IS(ends, 2);
  // kpipe also refuses what the specification leaves to crash.
  IS(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
  IS(clRetainMemObject((cl_mem)queue), CL_INVALID_MEM_OBJECT);
  IS(clEnqueueReadBuffer(queue, (cl_mem)12345, CL_TRUE, 0, 4, seen, NO_EVENTS), CL_INVALID_MEM_OBJECT);
  cl_context other = MADE(clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &status));
  buffer = MADE(clCreateBuffer(other, 0, 4, NULL, &status));
  IS(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, seen, NO_EVENTS), CL_INVALID_CONTEXT);
}

int main(void) {
  for (int i = 0; i < 512; i++) counting[i] = i;
  start();
  sub_buffers();
  rectangles();
  mappings();
  images();
  colours();
  lifetimes();
}
