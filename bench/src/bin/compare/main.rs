//! kpipe's build speed and code beside nvcc's, NVRTC's and clang's, on the corpus.

mod chart;
mod peers;
mod quality;
mod scaling;
mod turns;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, anyhow};
use clap::Parser;
use kpipe_bench::runner;
use kpipe_tools::Toolkit;

use crate::peers::Nvrtc;
use crate::turns::{Contender, finish, in_turns, on_each};

const ARCH: &str = "sm_90";
const CORES: usize = 2;

/// Installs the peers, runs all tools in turns on the same files and two cores, and prints Markdown tables
#[derive(Parser)]
struct Options {
    /// Timed runs of each tool, after one that warms it up
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Draw the times into this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Only this part
    #[arg(long, value_parser = ["speed", "scaling", "code"])]
    only: Option<String>,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
}

pub struct Bench {
    kpipe: PathBuf,
    toolkit: Toolkit,
    scratch: tempfile::TempDir,
    rounds: usize,
}

impl Bench {
    /// `kpipe compile`, into an empty folder and with an empty cache unless `keep` is set.
    fn compile(&self, files: &[PathBuf], flags: &[&str], keep: bool) -> Command {
        let [out, cache] = ["out", "cache"].map(|name| self.scratch.path().join(name));
        if !keep {
            // Moving them aside is quick, where deleting would count against kpipe.
            for used in [&out, &cache].into_iter().filter(|folder| folder.exists()) {
                let _ = tempfile::tempdir_in(self.scratch.path())
                    .map(|spare| std::fs::rename(used, spare.keep()));
            }
        }
        let mut command = Command::new(&self.kpipe);
        command
            .args(["compile", "--arch", ARCH, "--device", "sim", "--out"])
            .arg(out)
            .args(flags)
            .args(files)
            .env("KPIPE_CACHE_DIR", cache);
        command
    }
}

fn corpus(extension: &str) -> Result<Vec<PathBuf>> {
    let folder = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    Ok(
        glob::glob(&format!("{folder}/../testdata/corpus/*/*.{extension}"))?
            .collect::<Result<_, _>>()?,
    )
}

fn main() -> ExitCode {
    runner::exit_code(run(&Options::parse()).map(|()| true))
}

fn run(options: &Options) -> Result<()> {
    let kpipe = options.kpipe.path()?;
    finish(Command::new(&kpipe).arg("setup"))?;
    let toolkit = Toolkit::find().map_err(|_| anyhow!("`kpipe setup` left no tools"))?;
    let bench = Bench {
        kpipe,
        toolkit,
        scratch: tempfile::tempdir()?,
        rounds: options.rounds.into(),
    };
    let wants = |part: &str| options.only.as_deref().is_none_or(|only| only == part);
    if wants("speed") {
        speed(&bench, options.chart.as_deref())?;
    }
    if wants("scaling") {
        scaling::run(&bench)?;
    }
    if wants("code") {
        quality::run(&bench, &corpus("cu")?)?;
    }
    Ok(())
}

fn speed(bench: &Bench, chart: Option<&Path>) -> Result<()> {
    let (cuda, opencl, jobs) = (corpus("cu")?, corpus("cl")?, CORES.to_string());
    let nvrtc = Nvrtc::start(bench)?;
    let ours = |files: &[PathBuf], stage: &[&str]| {
        finish(&mut bench.compile(files, &[&["-j", &jobs], stage].concat(), false))
    };
    let warm = |output, precompiled| {
        on_each(&cuda, |core, file| {
            nvrtc.compile(core, file, output, precompiled)
        })
    };
    let contenders: [Contender<'_>; 9] = [
        &|| ours(&cuda, &[]),
        &|| {
            on_each(&cuda, |core, file| {
                finish(&mut peers::nvcc(bench, file, core))
            })
        },
        &|| warm("cubin", false),
        &|| warm("cubin", true),
        &|| ours(&cuda, &["--stop-after", "ptx"]),
        &|| warm("ptx", false),
        &|| warm("ptx", true),
        &|| ours(&opencl, &["--stop-after", "ptx"]),
        &|| {
            on_each(&opencl, |core, file| {
                finish(&mut peers::clang(bench, file, core))
            })
        },
    ];
    let [
        cubin,
        nvcc,
        nvrtc_cubin,
        pch_cubin,
        ptx,
        nvrtc_ptx,
        pch_ptx,
        our_opencl,
        clang,
    ] = in_turns(contenders, bench.rounds)?;
    let best = |plain: kpipe_formats::bench::Spread, precompiled| {
        std::cmp::min_by(plain, precompiled, |a, b| a.median.total_cmp(&b.median))
    };
    let rows = [
        (
            format!("{} CUDA files to cubins", cuda.len()),
            cubin,
            "nvcc",
            nvcc,
        ),
        (
            format!("{} CUDA files to cubins", cuda.len()),
            cubin,
            "warm NVRTC",
            best(nvrtc_cubin, pch_cubin),
        ),
        (
            format!("{} CUDA files to PTX", cuda.len()),
            ptx,
            "warm NVRTC",
            best(nvrtc_ptx, pch_ptx),
        ),
        (
            format!("{} OpenCL files to PTX", opencl.len()),
            our_opencl,
            "clang",
            clang,
        ),
    ];
    println!("| Job | kpipe | Peer | Its time | kpipe is faster by |\n|---|---|---|---|---|");
    for (job, ours, peer, theirs) in &rows {
        println!(
            "| {job} | {} | {peer} | {} | {:.2} |",
            turns::show(*ours),
            turns::show(*theirs),
            theirs.median / ours.median
        );
    }
    println!(
        "\nPrecompiling the corpus's headers, once: {:.0} ms.\n",
        header_cost(bench, &cuda)? - ptx.median
    );
    let bars = rows.map(|(job, ours, peer, theirs)| chart::Pair {
        job,
        peer,
        ours: ours.median,
        theirs: theirs.median,
    });
    Ok(chart.map_or(Ok(()), |path| std::fs::write(path, chart::draw(&bars)))?)
}

/// The time to PTX with a data folder that holds no headers yet.
fn header_cost(bench: &Bench, files: &[PathBuf]) -> Result<f64> {
    let mut command = bench.compile(
        files,
        &["-j", &CORES.to_string(), "--stop-after", "ptx"],
        false,
    );
    command
        .env("KPIPE_DATA_DIR", bench.scratch.path().join("data"))
        .env("CUDA_HOME", &bench.toolkit.root)
        .env_remove("KPIPE_TOOLKIT");
    turns::time(&mut || finish(&mut command))
}
