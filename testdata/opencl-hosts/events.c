// The order of commands, their statuses and times, and callbacks.

#include <pthread.h>
#include <stdatomic.h>

#include "host.h"

static cl_event new_gate(void) { return MADE(clCreateUserEvent(context, &status)); }

static cl_event put(cl_command_queue on, cl_mem buffer, int value, cl_event after) {
  cl_event event;
  OK(clEnqueueFillBuffer(on, buffer, &value, 4, 0, 4, after != NULL, after ? &after : NULL, &event));
  return event;
}

static void in_order(void) {
  cl_mem buffer = new_buffer(4, NULL);
  cl_event gate = new_gate(), first = put(queue, buffer, 1, gate), last;
  for (int i = 2; i <= 20000; i++) last = put(queue, buffer, i, NULL);
  HOLDS(status_of(first) > CL_RUNNING && status_of(last) > CL_RUNNING);
  IS(clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  IS(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  IS(int_at(buffer, 0), 20000);
  cl_ulong before = 0;
  for (int name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; name++) {
    cl_ulong time = ASK(cl_ulong, clGetEventProfilingInfo, last, name);
    HOLDS(time >= before && time > 0);
    before = time;
  }
}

static void out_of_order(void) {
  cl_queue_properties modes[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue loose = MADE(clCreateCommandQueueWithProperties(context, device, modes, &status));
  cl_mem buffer = new_buffer(4, NULL);
  cl_event gate = new_gate(), marker;
  put(loose, buffer, 1, gate);
  OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
  cl_event unhindered = put(loose, buffer, 2, NULL);
  OK(clWaitForEvents(1, &unhindered));
  OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
  cl_event held = put(loose, buffer, 3, NULL);
  HOLDS(status_of(marker) > CL_COMPLETE && status_of(held) > CL_COMPLETE && int_at(buffer, 0) == 2);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(loose));
  IS(int_at(buffer, 0), 3);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void note_status(cl_event event, cl_int told, void *place) {
  pthread_mutex_lock(&mutex);
  *(atomic_int *)place = told;
  pthread_mutex_unlock(&mutex);
}

static void failures(void) {
  cl_mem buffer = new_buffer(4, NULL);
  cl_event gate = new_gate(), doomed = put(queue, buffer, 1, gate);
  atomic_int told = 9;
  OK(clSetEventCallback(doomed, CL_COMPLETE, note_status, &told));
  OK(clSetUserEventStatus(gate, -77));
  IS(clWaitForEvents(1, &doomed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  HOLDS(told < 0 && status_of(doomed) < 0 && int_at(buffer, 0) == 0);
  IS(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, text, 1, &doomed, NULL),
     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  IS(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
}

static void callback_under_a_lock(void) {
  atomic_int told = 9;
  pthread_mutex_lock(&mutex);
  OK(clSetEventCallback(put(queue, new_buffer(4, NULL), 1, NULL), CL_RUNNING, note_status, &told));
  pthread_mutex_unlock(&mutex);
  while (told == 9) sched_yield();
  IS(told, CL_RUNNING);
}

static cl_program counting;
static cl_mem counter;

static void *count(void *gate) {
  cl_kernel kernel = clCreateKernel(counting, "count", NULL);
  SET(kernel, 0, counter);
  for (int i = 0; i < 200; i++) OK(clEnqueueTask(queue, kernel, 1, (cl_event *)&gate, NULL));
  OK(clFinish(queue));
  return NULL;
}

static void threads(void) {
  counting = built("kernel void count(global int *n) { ++*n; }", "");
  counter = new_buffer(4, NULL);
  cl_event gate = new_gate();
  pthread_t all[4];
  for (int i = 0; i < 4; i++) OK(pthread_create(&all[i], NULL, count, gate));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  for (int i = 0; i < 4; i++) OK(pthread_join(all[i], NULL));
  IS(int_at(counter, 0), 800);
}

int main(void) {
  start();
  in_order();
  out_of_order();
  failures();
  callback_under_a_lock();
  threads();
}
