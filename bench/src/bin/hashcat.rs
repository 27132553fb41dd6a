//! Builds three of hashcat's very large kernel files, and prints the memory that each takes.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use kpipe_bench::{package, runner};

const LIMIT_KIB: u64 = 2_000_000_000 / 1024;

/// MD5, SHA-1 and SHA-256 by brute force: the hash mode, the digest's words, and the four that are compared.
const KERNELS: [(u32, u32, [u32; 4]); 3] = [
    (0, 4, [0, 3, 2, 1]),
    (100, 5, [3, 4, 2, 1]),
    (1400, 8, [3, 7, 2, 6]),
];

/// What hashcat's host defines for an NVIDIA GPU.
const DEFINES: &[&str] = &[
    "KERNEL_STATIC",
    "INCLUDE_PATH=OpenCL",
    "XM2S(x)=#x",
    "M2S(x)=XM2S(x)",
    "VENDOR_ID=32",
    "CUDA_ARCH=900",
    "DEVICE_TYPE=4",
    "LOCAL_MEM_TYPE=1",
    "VECT_SIZE=1",
    "ATTACK_EXEC=11",
    "ATTACK_KERN=3",
    "ATTACK_MODE=3",
];

/// Builds three of hashcat's kernel files. Exits 1 if one fails, or takes 2 GB.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
    #[command(flatten)]
    cache: runner::CacheFlag,
}

fn main() -> ExitCode {
    runner::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<bool> {
    let kpipe = options.kpipe.path()?;
    let cache = options.cache.folder("hashcat")?;
    let root = package::fetch(&cache, "hashcat-data", "usr/share/hashcat", &["OpenCL"])?;
    let mut all_right = true;
    for (mode, words, compared) in KERNELS {
        let mut defines = vec![format!("KERN_TYPE={mode}"), format!("DGST_ELEM={words}")];
        defines.extend(
            compared
                .iter()
                .enumerate()
                .map(|(index, word)| format!("DGST_R{index}={word}")),
        );
        defines.extend(DEFINES.iter().copied().map(str::to_owned));
        all_right &= build(
            &kpipe,
            &root,
            &format!("OpenCL/m{mode:05}_a3-pure.cl"),
            &defines,
        )?;
    }
    Ok(all_right)
}

fn build(kpipe: &Path, root: &Path, file: &str, defines: &[String]) -> Result<bool> {
    let (out, start) = (tempfile::tempdir()?, Instant::now());
    let mut command = Command::new(kpipe);
    command.args([
        "compile",
        "--json",
        "--no-cache",
        "--arch",
        "sm_90",
        "-I",
        ".",
        "-I",
        "OpenCL",
        file,
    ]);
    command
        .args(defines.iter().map(|define| format!("-D{define}")))
        .arg("--out")
        .arg(out.path());
    let child = command
        .current_dir(root)
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start kpipe")?;
    let parent = child.id();
    let waiting = thread::spawn(|| child.wait_with_output());
    let mut peaks = BTreeMap::new();
    while !waiting.is_finished() {
        peaks.extend(children(parent)?);
        thread::sleep(Duration::from_millis(20));
    }
    let report = runner::read_report(
        &waiting
            .join()
            .map_err(|_| anyhow!("cannot wait for kpipe"))??,
    )?;

    let of = |program: &str| -> Vec<u64> {
        peaks
            .values()
            .filter(|(name, _)| name == program)
            .map(|(_, kib)| *kib)
            .collect()
    };
    let show = |peaks: Vec<u64>| {
        peaks
            .iter()
            .map(|kib| format!("{} MiB", kib >> 10))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let built = report
        .kernels
        .iter()
        .filter(|kernel| kernel.files.cubin.is_some())
        .count();
    println!(
        "{file}: {built} of {} kernels in {:.1} s; peak memory of each worker and ptxas: {}",
        report.kernels.len(),
        start.elapsed().as_secs_f64(),
        show([of("kpipe-worker"), of("ptxas")].concat()),
    );
    let was_measured = !of("kpipe-worker").is_empty();
    Ok(report.ok && built > 0 && was_measured && peaks.values().all(|(_, kib)| *kib < LIMIT_KIB))
}

/// By process id, the name of each child and the most KiB that it has had resident so far.
fn children(parent: u32) -> Result<BTreeMap<u64, (String, u64)>> {
    let child = |entry: fs::DirEntry| {
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let field = |key| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(key)?.split_whitespace().next())
        };
        let number = |key| field(key)?.parse::<u64>().ok();
        (number("PPid:")? == u64::from(parent)).then_some((
            number("Pid:")?,
            (field("Name:")?.to_owned(), number("VmHWM:")?),
        ))
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}
