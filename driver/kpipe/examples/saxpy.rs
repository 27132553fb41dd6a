// Compiles a kernel and launches it. `kpipe-worker` must be on the PATH, or named by KPIPE_WORKER.

use kpipe::{Language, Launch, args};

const SOURCE: &str = "
__global__ void saxpy(float a, const float *x, float *y) {
  y[threadIdx.x] += a * x[threadIdx.x];
}";

fn main() -> Result<(), kpipe::Error> {
    let module = kpipe::compile(SOURCE, &Language::Cuda.into())?;
    let x = [1.0_f32, 2.0, 3.0, 4.0];
    let mut y = [10.0_f32; 4];
    let launch = Launch::new().grid(1).block(2);
    module
        .kernel("saxpy")?
        .launch(args![2.0, &x[2..], &mut y[2..]], &launch)?;
    assert_eq!(y, [10.0, 10.0, 16.0, 18.0]);
    Ok(())
}
