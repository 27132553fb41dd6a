/* What a reader needs is kept:
 * names, comments, layout and macros. */

#include <float.h>

// The side of a tile.
#define TILE 16
#define PADDED (TILE + 1) // Against bank conflicts.
#define AT(row, column, width) ((row) * (width) + (column))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))

typedef float real;

// What to do at the edge.
enum Edge {
    CLAMP, // The nearest value.
    ZERO,
};

struct Image {
    int width, height; // In pixels.
    // Applied last.
    real gain;
};

/// Reads a pixel, wherever it is.
static __device__ __forceinline__ real fetch(const real *__restrict__ pixels, Image image, int x, int y, Edge edge)
{
  switch (edge) {
    case CLAMP:
      x = LEAST(x, image.width - 1);
      y = LEAST(y, image.height - 1);
      break;
    default:
      if (x >= image.width ||
          y >= image.height)
        return 0.0f; // Outside.
  }
  return pixels[AT(y, x, image.width)];
}

// The largest pixel of each tile.
extern "C" __global__ void largest(const real *pixels, real *out, Image image) {
    __shared__ real tile[TILE][PADDED];
    const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;

    // Load.
    tile[threadIdx.y][threadIdx.x] = fetch(pixels, image, x, y, CLAMP);
    __syncthreads();
#if 0
    // Never read.
#endif

    if (threadIdx.x > 0 || threadIdx.y > 0) { return; }
    real most = -FLT_MAX;
#pragma unroll 4
    for (int i = 0; i < TILE * TILE; ++i) {
        /* Row by row. */
        most = fmaxf(most, tile[i / TILE][i % TILE]);
    }
    if (image.gain == 1) {
        out[AT(blockIdx.y, blockIdx.x, gridDim.x)] = most;
    } else if (image.gain > 0) {
        out[AT(blockIdx.y, blockIdx.x, gridDim.x)] =
            most * image.gain;
    }
    else {
        // Nothing to write.
    }
}
