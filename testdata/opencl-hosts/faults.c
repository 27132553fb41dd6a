// Launches the kernel that it is given the name of, and prints what became of its event. It always exits with 0.

#include "host.h"

static void tell(const char *message, const void *details, size_t size, void *data) { printf("told: %s\n", message); }

int main(int count, char **words) {
  start();
  context = MADE(clCreateContext(NULL, 1, &device, tell, NULL, &status));
  queue = MADE(clCreateCommandQueue(context, device, 0, &status));
  cl_program program = built("kernel void overrun(global int *numbers) {\n"
                             "  numbers[get_global_id(0)] = 1;\n"
                             "}\n"
                             "kernel void race(global int *numbers) {\n"
                             "  *numbers = get_global_id(0);\n"
                             "}\n", "");
  cl_kernel kernel = kernel_of(program, words[1]);
  SET(kernel, 0, new_buffer(4 * 63, NULL));
  cl_event event;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), SIZES(32), 0, NULL, &event));
  cl_int waited = clWaitForEvents(1, &event);
  printf("waited %d, status %d\n", waited, status_of(event));
}
