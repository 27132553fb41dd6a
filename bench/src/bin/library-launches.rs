//! Prints the microseconds of one launch through the library. `bench/exec` sets that beside `kpipe exec`'s.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use kpipe_library::{Device, Language, Launch, args};

const THREADS: usize = 256;

#[derive(Parser)]
struct Args {
    /// A CUDA source with the kernel `count_up`
    source: PathBuf,
    blocks: usize,
    count: u32,
}

fn main() -> Result<()> {
    let Args {
        source,
        blocks,
        count,
    } = Args::parse();
    let module = kpipe_library::compile(&std::fs::read_to_string(source)?, &Language::Cuda.into())?;
    let kernel = module.kernel("count_up")?;
    let values = Device::sim().zeros::<i32>(blocks * THREADS)?;
    let launch = Launch::new().grid(blocks).block(THREADS);
    kernel.launch(args![&values], &launch)?;
    let start = Instant::now();
    for _ in 0..count {
        kernel.launch(args![&values], &launch)?;
    }
    println!("{}", start.elapsed().as_secs_f64() * 1e6 / f64::from(count));
    ensure!(
        values.read::<i32>()?[0] == count as i32 + 1,
        "a launch was lost"
    );
    Ok(())
}
