// Runs a module's kernels on the host: reads each one's input, calls it for each thread, and writes its output.

#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kernel {
  void (*run)(const void *inputs, void *outputs, int64_t zero, int thread);
  int64_t input_bytes, output_bytes;
};

extern const struct kernel kernels[];
extern const int kernel_count, thread_count;

// The lowest bit says whether the result is inexact, so that narrowing it rounds as if once.
double fma_to_odd(double a, double b, double c) {
  fesetround(FE_TOWARDZERO);
  feclearexcept(FE_INEXACT);
  volatile double cut = fma(a, b, c);
  int is_inexact = fetestexcept(FE_INEXACT) != 0;
  fesetround(FE_TONEAREST);
  if (!is_inexact)
    return fma(a, b, c);
  uint64_t bits;
  double result = cut;
  memcpy(&bits, &result, sizeof bits);
  bits |= 1;
  memcpy(&result, &bits, sizeof bits);
  return result;
}

// The modes are toward zero, to nearest, upward and downward.
double round_to_format(double x, int mode, int fraction_bits, int bias) {
  if (x == 0 || !isfinite(x))
    return x;
  int last_place = (ilogb(x) < 1 - bias ? 1 - bias : ilogb(x)) - fraction_bits;
  long double units = ldexpl(x, -last_place);
  long double whole[] = {truncl(units), rintl(units), ceill(units), floorl(units)};
  long double rounded = ldexpl(whole[mode], last_place);
  double largest = ldexp(2 - ldexp(1, -fraction_bits), bias);
  if (fabsl(rounded) <= largest)
    return rounded;
  int goes_outward = mode == 1 || mode == (x > 0 ? 2 : 3);
  return copysign(goes_outward ? INFINITY : largest, x);
}

int main(void) {
  for (const struct kernel *kernel = kernels; kernel < kernels + kernel_count; kernel++) {
    void *inputs = malloc(kernel->input_bytes), *outputs = calloc(1, kernel->output_bytes);
    if (!inputs || !outputs || fread(inputs, kernel->input_bytes, 1, stdin) != 1)
      return 1;
    for (int thread = 0; thread < thread_count; thread++)
      kernel->run(inputs, outputs, 0, thread);
    fwrite(outputs, kernel->output_bytes, 1, stdout);
    free(inputs);
    free(outputs);
  }
  return 0;
}
