// Building, compiling and linking; binaries; what a kernel tells of itself. It writes a header in its folder.

#include <fenv.h>

#include "host.h"

static int result_of(cl_program program) {
  cl_kernel kernel = kernel_of(program, "k");
  cl_mem out = new_buffer(4, NULL);
  SET(kernel, 0, out);
  OK(clEnqueueTask(queue, kernel, NO_EVENTS));
  OK(clReleaseKernel(kernel));
  return int_at(out, 0);
}

static void refused(const char *source, const char *options, cl_int error, const char *words) {
  cl_program program = from_source(source);
  IS(clBuildProgram(program, 0, NULL, options, NULL, NULL), error);
  if (!strstr(log_of(program), words)) exit(puts(text) || 1);
  REFUSED(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
}

// No kernel is launched, and still the build finds these.
static void mistakes(void) {
  refused("\nkernel void k(void) { x; }", "", CL_BUILD_PROGRAM_FAILURE, "<program>:2:23: error[source-error]");
  refused("int f(void); kernel void k(global int *o) { *o = f(); }", "", CL_BUILD_PROGRAM_FAILURE, "undefined-function");
  refused("kernel void k(void) { asm volatile(\"nonsense;\"); }", "", CL_BUILD_PROGRAM_FAILURE, "nonsense");
  refused("kernel void k(void) {}", "-cl-nonsense", CL_INVALID_BUILD_OPTIONS, "-cl-nonsense");
}

static void write_header(const char *contents) {
  FILE *file = fopen("value.h", "w");
  fputs(contents, file);
  fclose(file);
}

static void options_and_headers(void) {
  IS(result_of(built("kernel void k(global int *o) { *o = SUM + LETTER + sizeof(WORD) + __OPENCL_VERSION__; }",
                     " -D SUM=\"1 + 2\"\n-DLETTER='a'  -DWORD=\\\"four\\\"")), 3 + 'a' + 5 + 300);

  // A kernel is of the files as they were at its build, however much later it is launched.
  write_header("#define VALUE 1");
  cl_program program = built("#include <value.h>\nkernel void k(global int *o) { *o = VALUE; }", "");
  write_header("#define VALUE 2");
  IS(result_of(program), 1);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  IS(result_of(program), 2);
  kernel_of(program, "k");
  IS(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);

  size_t size;
  unsigned char *binary = binary_of(program, &size);
  remove("value.h");
  program = from_binary(binary, size);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  IS(result_of(program), 2);
  binary[size / 2] ^= 1;
  REFUSED(clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, &status),
          CL_INVALID_BINARY);
}

static cl_program compiled(const char *source, const char *options) {
  cl_program program = from_source(source), header = from_source("int f(void); static int own(void) { return N; }");
  OK(clCompileProgram(program, 0, NULL, options, 1, &header, (const char *[]){"a/f.h"}, NULL, NULL));
  return program;
}

#define LINK(options, ...)                                                                                   \
  clLinkProgram(context, 0, NULL, options, sizeof((cl_program[]){__VA_ARGS__}) / sizeof(cl_program),         \
                (cl_program[]){__VA_ARGS__}, NULL, NULL, &status)

static void links(void) {
  cl_program callee = compiled("#include \"a/f.h\"\nint f(void) { return own(); }", "-DN=40");
  cl_program caller = compiled("#include <a/f.h>\nkernel void k(global int *o) { *o = f() + own(); }", "-DN=2");
  size_t size;
  unsigned char *binary = binary_of(MADE(LINK("-create-library", callee)), &size);
  cl_program library = from_binary(binary, size);
  IS(ASK(cl_uint, clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  IS(result_of(MADE(LINK("", caller, library))), 42);
  HOLDS(strstr(log_of(LINK("", caller)), "undefined-function") && status == CL_LINK_PROGRAM_FAILURE);
  LINK("", caller, callee, callee);
  IS(status, CL_LINK_PROGRAM_FAILURE);
  REFUSED(LINK("-DN=1", caller, callee), CL_INVALID_LINKER_OPTIONS);
}

// What a shared header defines is not defined twice, and a kernel may call another object's.
static void links_of_kernels(void) {
#define SHARED "inline int twice(int x) { return 2 * x; } extern constant int base; kernel void inner(global int *o);"
  cl_program one = compiled(SHARED "constant int base = 10; kernel void inner(global int *o) { *o = twice(base); }", "");
  cl_program other = compiled(SHARED "kernel void k(global int *o) { inner(o); *o += twice(base + 1); }", NULL);
  IS(result_of(MADE(LINK(NULL, one, other))), 42);
}

static void hosts_rounding(void) {
  fesetround(FE_UPWARD);
  IS(result_of(built("kernel void k(global int *o) { *o = as_int(*o + 1.0f + (*o + 0x1p-30f)); }", "")), 0x3f800000);
  IS(fegetround(), FE_UPWARD);
}

static void kernels(void) {
  cl_program program = built("kernel __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))"
                             "void k(global const unsigned *restrict in, local float *tile, float3 v) {"
                             "  local int own[10]; own[*in] = 1; tile[own[1]] = v.x; }"
                             "kernel void plain(void) {}", "-cl-kernel-arg-info");
  IS(strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k;plain"), 0);
  cl_kernel k = kernel_of(program, "k"), plain = kernel_of(program, "plain");
  IS(strcmp(TEXT(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,2,1) vec_type_hint(uint4)"), 0);
  IS(strcmp(TEXT(clGetKernelArgInfo, k, 0, CL_KERNEL_ARG_TYPE_NAME), "uint*"), 0);
  IS(strcmp(TEXT(clGetKernelArgInfo, k, 1, CL_KERNEL_ARG_NAME), "tile"), 0);
  IS(ASK(cl_uint, clGetKernelArgInfo, k, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
  IS(ASK(cl_ulong, clGetKernelArgInfo, k, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
     CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  IS(ASK(size_t, clGetKernelSubGroupInfo, plain, NULL, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 16, SIZES(11, 3)), 2);

#define RUN(kernel, axes, global, local) clEnqueueNDRangeKernel(queue, kernel, axes, NULL, global, local, NO_EVENTS)
  IS(RUN(k, 2, SIZES(4, 2), SIZES(4, 2)), CL_INVALID_KERNEL_ARGS);
  IS(clSetKernelArg(k, 2, 12, text), CL_INVALID_ARG_SIZE);
  OK(clSetKernelArg(k, 2, 16, text));
  OK(clSetKernelArg(k, 0, sizeof(cl_mem), NULL));
  OK(clSetKernelArg(k, 1, 1 << 20, NULL));
  IS(ASK(cl_ulong, clGetKernelWorkGroupInfo, k, device, CL_KERNEL_LOCAL_MEM_SIZE), 40 + (1 << 20));
  IS(RUN(k, 2, SIZES(4, 2), SIZES(4, 2)), CL_OUT_OF_RESOURCES);
  IS(RUN(k, 2, SIZES(4, 2), SIZES(2, 2)), CL_INVALID_WORK_GROUP_SIZE);
  IS(RUN(plain, 1, SIZES(10), SIZES(4)), CL_INVALID_WORK_GROUP_SIZE);
  IS(RUN(plain, 3, SIZES(1, 1, 128), SIZES(1, 1, 128)), CL_INVALID_WORK_ITEM_SIZE);
  IS(RUN(plain, 4, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
  OK(RUN(plain, 1, SIZES(0), NULL));
}

int main(void) {
  start();
  mistakes();
  options_and_headers();
  links();
  links_of_kernels();
  kernels();
  hosts_rounding();
}
