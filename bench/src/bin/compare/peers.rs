//! The other compilers, each in its best fair use.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use kpipe_bench::runner;

use crate::turns::finish;
use crate::{ARCH, Bench, CORES};

const LIBCLC: &str = "/usr/lib/clc/nvptx64--nvidiacl.bc";

pub fn output(bench: &Bench, core: usize) -> PathBuf {
    bench.scratch.path().join(format!("peer-{core}"))
}

/// Device code only, which spares it the host's compiler.
pub fn nvcc(bench: &Bench, file: &Path, core: usize) -> Command {
    let mut command = Command::new(bench.toolkit.root.join("bin/nvcc"));
    command
        .args(["-cubin", "-arch", ARCH, "-o"])
        .arg(output(bench, core))
        .arg(file);
    command
}

pub fn clang(bench: &Bench, file: &Path, core: usize) -> Command {
    let mut command = Command::new("clang-22");
    command.args([
        "--target=nvptx64-nvidia-nvcl",
        &format!("-march={ARCH}"),
        "--cuda-feature=+ptx88",
        "-nogpulib",
        "-O3",
        "-S",
        "-w",
    ]);
    for library in [Path::new(LIBCLC), &bench.toolkit.libdevice] {
        command
            .args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"])
            .arg(library);
    }
    command.arg("-o").arg(output(bench, core)).arg(file);
    command
}

/// A process for each core that keeps NVRTC loaded.
pub struct Nvrtc(Vec<Mutex<Child>>);

impl Nvrtc {
    pub fn start(bench: &Bench) -> Result<Self> {
        let wheel = runner::CacheFlag::default().folder("nvrtc")?;
        let library = wheel.join("nvidia/cu13/lib/libnvrtc.so.13");
        if !library.exists() {
            let install = [
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--upgrade",
                "nvidia-cuda-nvrtc==13.0.*",
                "--target",
            ];
            finish(Command::new("python3").args(install).arg(&wheel))?;
        }
        let start = |core| {
            let folder = bench.scratch.path().join(format!("nvrtc-{core}"));
            std::fs::create_dir(&folder)?;
            let mut command = Command::new("python3");
            command
                .args(["-c", include_str!("nvrtc.py")])
                .arg(&library)
                .arg(ARCH)
                .args(&bench.toolkit.include)
                .current_dir(folder);
            Ok(Mutex::new(
                command
                    .env("LD_LIBRARY_PATH", wheel.join("nvidia/cu13/lib"))
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .spawn()?,
            ))
        };
        (0..CORES).map(start).collect::<Result<_>>().map(Self)
    }

    /// `output` is `ptx` or `cubin`.
    pub fn compile(&self, core: usize, file: &Path, output: &str, precompiled: bool) -> Result<()> {
        let mut server = self.0[core]
            .lock()
            .map_err(|_| anyhow!("a thread panicked"))?;
        writeln!(
            server.stdin.as_mut().context("no pipe")?,
            "{output} {} {}",
            u8::from(precompiled),
            file.display()
        )?;
        let mut answer = String::new();
        BufReader::new(server.stdout.as_mut().context("no pipe")?).read_line(&mut answer)?;
        ensure!(answer == "ok\n", "NVRTC failed on {}", file.display());
        Ok(())
    }
}

impl Drop for Nvrtc {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.0
            .iter_mut()
            .flat_map(Mutex::get_mut)
            .for_each(|server| drop(server.wait()));
    }
}
