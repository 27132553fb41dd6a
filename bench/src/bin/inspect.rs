//! Runs `kpipe ast` and `kpipe stats` on darktable and the corpus, and times `ast` beside clang.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kpipe_bench::{package, runner};
use kpipe_formats::bench::Spread;
use kpipe_formats::tree::{Node, Tree};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/corpus");
const ROUNDS: usize = 41;

/// Runs `ast` and `stats` on darktable and the corpus, and times `ast`. Exits 1 if a file or a count is missed.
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
    time_beside_clang(&kpipe)?;
    let cache = options.cache.folder("darktable")?;
    let darktable =
        package::fetch(&cache, "darktable", "usr/share/darktable", &["kernels"])?.join("kernels");
    let (darktable, corpus) = (matching(&darktable, "*.cl")?, Path::new(CORPUS));
    Ok(
        trees(&kpipe, "the corpus", &matching(corpus, "*/*.c[lu]")?)?
            & trees(&kpipe, "darktable", &darktable)?
            & counts(&kpipe, "the corpus", &matching(corpus, "*/pipeline.toml")?)?
            & counts(&kpipe, "darktable", &darktable)?,
    )
}

fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!(
        "{}/{pattern}",
        glob::Pattern::escape(&folder.to_string_lossy())
    );
    let files: Vec<_> = glob::glob(&pattern)?.collect::<Result<_, _>>()?;
    ensure!(!files.is_empty(), "nothing matches {pattern}");
    Ok(files)
}

fn trees(kpipe: &Path, suite: &str, files: &[PathBuf]) -> Result<bool> {
    let (mut sound, mut nodes) = (0, 0);
    for file in files {
        let report = runner::report(Command::new(kpipe).arg("ast").arg(file))?;
        let tree = report.ast.unwrap_or_default();
        nodes += tree.nodes.len();
        sound += usize::from(report.ok && tree.kernels().count() > 0 && ranges_hold_names(&tree)?);
    }
    println!(
        "ast, {suite}: {sound} of {} files, {nodes} nodes",
        files.len()
    );
    Ok(sound == files.len())
}

/// Outside macros, the bytes of a reference to a variable must end with its name.
fn ranges_hold_names(tree: &Tree) -> Result<bool> {
    let source = std::fs::read(&tree.source)?;
    let is_variable = |node: &&Node| {
        node.declaration
            .is_some_and(|id| tree.nodes[id].kind.ends_with("VarDecl"))
    };
    let mut references = (tree.nodes.iter().filter(is_variable))
        .filter(|node| node.file.is_none() && node.macro_body.is_none() && node.start < node.end);
    let wrong = references.find(|node| {
        let bytes = source
            .get(node.start as usize..node.end as usize)
            .unwrap_or_default();
        !bytes.ends_with(node.name.as_deref().unwrap_or_default().as_bytes())
    });
    wrong
        .iter()
        .for_each(|node| eprintln!("{}:{}: a range misses its name", tree.source, node.line));
    Ok(wrong.is_none())
}

fn counts(kpipe: &Path, suite: &str, files: &[PathBuf]) -> Result<bool> {
    let report = runner::report(Command::new(kpipe).arg("stats").args(files))?;
    let counted = report.kernels.iter().filter(|kernel| {
        let compiled = kernel.stats.compiled.as_ref();
        kernel.stats.written.is_some()
            && compiled.is_some_and(|compiled| compiled.operations.is_some())
    });
    let (counted, kernels, launches) =
        (counted.count(), report.kernels.len(), report.launches.len());
    let ran = report
        .launches
        .iter()
        .filter(|launch| launch.run.is_some())
        .count();
    println!("stats, {suite}: {counted} of {kernels} kernels, {ran} of {launches} launches");
    Ok(report.ok && counted == kernels && ran == launches)
}

/// In turns, so that noise falls on both alike.
fn time_beside_clang(kpipe: &Path) -> Result<()> {
    let file = Path::new(CORPUS).join("spmv/spmv.cl");
    let contenders = [(kpipe, "ast"), (Path::new("clang-22"), "-fsyntax-only")];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for ((program, flag), times) in contenders.iter().zip(&mut times) {
            let start = Instant::now();
            let status = Command::new(program)
                .arg(flag)
                .arg(&file)
                .stdout(Stdio::null())
                .status();
            ensure!(
                status
                    .with_context(|| format!("cannot start {}", program.display()))?
                    .success(),
                "{flag} failed"
            );
            times.push(start.elapsed().as_secs_f64() * 1000.0);
        }
    }
    let [ours, clang] = times.map(Spread::of);
    for (name, Spread { median, min, max }) in [("kpipe ast", ours), ("clang -fsyntax-only", clang)]
    {
        println!("{name}: {median:.1} ms ({min:.1} to {max:.1})");
    }
    println!("ratio of the medians: {:.2}", ours.median / clang.median);
    Ok(())
}
