// Relaxed maths takes the GPU's approximations: 1000 * (sin t + exp t + sqrt t).
// launch: grid=1 block=3
// flags: -cl-fast-relaxed-math
// expect: out = [1000, 4559, 9712]
// ptx has: sin.approx
// ptx has: sqrt.approx
// ptx lacks: call

kernel void k(global int *out) {
  float t = get_global_id(0);
  out[get_global_id(0)] = 1000 * (sin(t) + exp(t) + sqrt(t));
}
