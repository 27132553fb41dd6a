// What the hosts share. Each exits with 1 at the first thing that is not as the specification says.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(value, wanted) is((long long)(value), (long long)(wanted), #value, __FILE__, __LINE__)
#define HOLDS(condition) IS(!!(condition), 1)
#define OK(call) IS(call, CL_SUCCESS)
// For a call that ends with `&status`.
#define MADE(call) ({ __auto_type made = call; OK(status); made; })
#define REFUSED(call, error) ({ IS(call, NULL); IS(status, error); })
#define ASK(Type, query, ...) ({ Type answer; OK(query(__VA_ARGS__, sizeof answer, &answer, NULL)); answer; })
#define TEXT(query, ...) ({ OK(query(__VA_ARGS__, sizeof text, text, NULL)); text; })
#define SET(kernel, index, value) ({ __auto_type set = value; OK(clSetKernelArg(kernel, index, sizeof set, &set)); })
#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL

static cl_int status;
static char text[8192];
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void is(long long value, long long wanted, const char *what, const char *file, int line) {
  if (value == wanted) return;
  fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, value, wanted);
  exit(1);
}

static inline void start(void) {
  cl_uint count;
  OK(clGetPlatformIDs(1, &platform, &count));
  IS(count, 1);
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
  context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
  queue = MADE(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
}

static inline cl_program from_source(const char *source) {
  return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &status));
}

static inline const char *log_of(cl_program program) {
  return TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

static inline cl_program built(const char *source, const char *options) {
  cl_program program = from_source(source);
  if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) exit(puts(log_of(program)) || 1);
  return program;
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
  return MADE(clCreateKernel(program, name, &status));
}

// Of zeros, if there are no contents.
static inline cl_mem new_buffer(size_t size, void *contents) {
  cl_mem buffer = MADE(clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, &status));
  if (!contents) OK(clEnqueueFillBuffer(queue, buffer, "", 1, 0, size, NO_EVENTS));
  return buffer;
}

static inline int int_at(cl_mem buffer, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, NO_EVENTS));
  return value;
}

static inline cl_int status_of(cl_event event) {
  return ASK(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static inline unsigned char *binary_of(cl_program program, size_t *size) {
  *size = ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  unsigned char *binary = malloc(*size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  return binary;
}

static inline cl_program from_binary(const unsigned char *binary, size_t size) {
  return MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status));
}
