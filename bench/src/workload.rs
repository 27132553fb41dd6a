//! Generated sources of any size, for measuring how builds scale.

/// `count` CUDA kernels: tiled matrix products that differ in their constants, so that none is a copy.
pub fn cuda_kernels(count: usize) -> String {
    let kernel = |index: usize| {
        let tile = [8, 16][index % 2];
        format!(
            r#"extern "C" __global__ void product_{index}(const float *a, const float *b, float *c, int n) {{
  __shared__ float left[{tile}][{tile}], right[{tile}][{tile}];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * {tile} + y, column = blockIdx.x * {tile} + x;
  float sum = {index}.5f;
  for (int start = 0; start < n; start += {tile}) {{
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int i = 0; i < {tile}; i++) sum += left[y][i] * right[i][x];
    __syncthreads();
  }}
  c[row * n + column] = sum;
}}
"#
        )
    };
    (0..count).map(kernel).collect()
}

/// IR with `count` functions, each with a call, a stack slot and inline asm that need repair.
pub fn faulty_ir(count: usize) -> String {
    let function = |index: usize| {
        format!(
            r#"define i64 @helper.{index}(ptr addrspace(1) %p, i64 %i) {{
  %slot = alloca i64, addrspace(5)
  store i64 %i, ptr addrspace(5) %slot
  %v = call i64 asm ".reg .b64 t; add.s64 t, $1, {index}; mov.b64 $0, t;", "=l,l"(i64 %i)
  store i64 %v, ptr addrspace(1) %p
  ret i64 %v
}}
define ptx_kernel void @kernel_{index}(ptr %out, ptr addrspace(3) %tile, i32 %i) {{
  %v = call i32 @helper.{index}(ptr %out, i32 %i)
  store i32 %v, ptr addrspace(3) %tile
  ret void
}}
"#
        )
    };
    ["target triple = \"nvptx64-nvidia-cuda\"\n".to_owned()]
        .into_iter()
        .chain((0..count / 2).map(function))
        .collect()
}
