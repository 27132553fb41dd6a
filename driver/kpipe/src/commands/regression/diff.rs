//! `kpipe diff`: what changed between two built folders or PTX files, and a gate for CI.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use kpipe_bisect::metric::{Limit, Metric, Reading};
use kpipe_bisect::{diff, markdown};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Severity};
use kpipe_formats::guard::Role;
use kpipe_formats::plan::Extensions;
use kpipe_formats::regression::{KernelChange, KernelDiff};
use kpipe_formats::source::Language;
use kpipe_protocol::names::KernelFilter;

use super::flags::MetricFlags;
use super::{ptx_file, timing};
use crate::commands::launch::read_folder;
use crate::flags::WorkFlags;
use crate::output::Console;

#[derive(clap::Args)]
pub struct Args {
    /// A built folder, or a PTX file
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// The one to compare with it, and to hold to --limit
    #[arg(value_name = "NEW")]
    new: PathBuf,
    #[command(flatten)]
    metric: MetricFlags,
    /// Write a table for a pull request; `-` prints it in place of the text
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    /// Leave out the diffs of PTX
    #[arg(long)]
    brief: bool,
    /// Only these architectures
    #[arg(long, value_delimiter = ',')]
    arch: Vec<Arch>,
    #[command(flatten)]
    work: WorkFlags,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let limit = args.metric.limit(args.work.device())?;
    console.guard.protect(Role::Input, [&args.old, &args.new]);
    let ptx_archs = ptx_file::archs([&args.old, &args.new], &args.arch);
    let mut read = |path: &Path| match Language::of_path(path) {
        Some(Language::Ptx) if !path.is_dir() => Ok((
            ptx_file::build(path, &ptx_archs, console)?,
            Extensions::default(),
        )),
        _ => read_folder(path, console),
    };
    let (old, old_extensions) = read(&args.old)?;
    let (mut new, new_extensions) = read(&args.new)?;
    let all = || old.kernels.iter().chain(&new.kernels);
    args.work
        .check_kernel_globs(&all().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>())?;
    if let Some(arch) = args
        .arch
        .iter()
        .find(|arch| !all().any(|kernel| kernel.arch == **arch))
    {
        let message = format!("neither folder holds a kernel for `--arch {arch}`");
        return Err(Failure::usage(Code::Usage.error(message)));
    }
    let mut kernels = diff::compare(&old, &new, &args.work.kernels, &args.arch);
    if args.brief {
        kernels.iter_mut().for_each(|kernel| kernel.ptx_diff = None);
    }
    let mut findings = unbuilt(&mut new, &kernels, args);
    if let Some(limit) = limit {
        for finding in &mut findings {
            finding.severity = Severity::Error;
        }
        findings.extend(gate(
            (&old, &old_extensions),
            (&new, &new_extensions),
            &kernels,
            limit,
            args,
        )?);
    }

    let table = markdown::table(&kernels, &findings);
    match args.markdown.as_deref() {
        Some(path) if path == Path::new("-") => console.result(table),
        path => {
            console.text(&render(&kernels));
            if let Some(path) = path {
                let write = |file: &mut File| file.write_all(table.as_bytes());
                console
                    .guard
                    .write(Role::Report, path, write)
                    .map_err(Failure::usage)?;
            }
        }
    }
    console.list_kernels(std::mem::take(&mut new.kernels), &args.new);
    console.diagnose(
        Blame::Kernel,
        old.warnings.into_iter().chain(new.warnings).chain(findings),
    );
    console.report.diff = Some(kernels);
    Ok(())
}

/// What has no figure because it failed to build. Under a limit that fails the gate.
fn unbuilt(new: &mut BuiltFolder, kernels: &[KernelDiff], args: &Args) -> Vec<Diagnostic> {
    let folder = args.new.display();
    let sources = new.failed.iter().filter(|failed| failed.name.is_none());
    let failed = kernels
        .iter()
        .filter(|kernel| kernel.change == KernelChange::Failed);
    let mut messages: Vec<_> = (sources.map(|failed| format!("`{}`", failed.source)))
        .chain(failed.map(|kernel| format!("kernel `{}`", kernel.name)))
        .map(|what| format!("{what} failed to build in `{folder}`"))
        .collect();
    messages.dedup();
    let stale = new
        .warnings
        .extract_if(.., |warning| warning.is(Code::StaleBuild));
    messages.extend(stale.map(|warning| warning.message));
    messages
        .into_iter()
        .map(|message| Code::NotBuilt.warning(message))
        .collect()
}

fn gate(
    old: (&BuiltFolder, &Extensions),
    new: (&BuiltFolder, &Extensions),
    kernels: &[KernelDiff],
    limit: Limit,
    args: &Args,
) -> Result<Vec<Diagnostic>, Failure> {
    let times = |(built, extensions): (&BuiltFolder, &Extensions), folder| {
        let filter = KernelFilter::new(&args.work.kernels);
        let launches = || built.plan.iter().flat_map(|plan| &plan.launches);
        let is_wanted = |name: &str| {
            launches().any(|launch| launch.name == name && filter.accepts(&launch.kernel))
        };
        let timed = timing::launches(built, extensions, folder)?
            .into_iter()
            .filter(|timed| is_wanted(&timed.name));
        Ok::<Vec<_>, Failure>(
            timed
                .map(|timed| Reading::of_launch(&timed.name, timed.ms))
                .collect(),
        )
    };
    let (before, now) = match limit.metric {
        // The old times only inform, so an old folder that can't be timed stops nothing.
        Metric::Time => (
            times(old, &args.old).unwrap_or_default(),
            times(new, &args.new)?,
        ),
        _ => (Vec::new(), diff::readings(kernels, limit, &args.new)?),
    };
    let judge = |reading: &Reading| {
        let (figure, most) = (limit.describe(reading), limit.most);
        let mut finding = if limit.is_exceeded_by(reading) {
            Code::OverLimit.error(format!("{figure}, over the limit of {most}"))
        } else if limit.is_straddled_by(reading) {
            Code::Inconclusive.warning(format!(
                "inconclusive: {figure}, on both sides of the limit of {most}"
            ))
        } else {
            return None;
        };
        let earlier = before
            .iter()
            .find(|earlier| earlier.subject == reading.subject);
        finding.notes.extend(
            earlier.map(|earlier| format!("in the old folder, {}", limit.describe(earlier))),
        );
        Some(finding)
    };
    Ok(now.iter().filter_map(judge).collect())
}

fn render(kernels: &[KernelDiff]) -> String {
    let mut text = String::new();
    for KernelDiff {
        name,
        source,
        arch,
        ptx_diff,
        ..
    } in kernels
    {
        text.extend(
            ptx_diff
                .as_ref()
                .map(|diff| format!("PTX of `{name}` ({source}, {arch})\n{diff}\n")),
        );
    }
    let changed = kernels
        .iter()
        .filter(|kernel| kernel.change != KernelChange::Same)
        .map(diff::cells);
    let rows: Vec<_> = [diff::COLUMNS.map(str::to_owned)]
        .into_iter()
        .chain(changed)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..diff::COLUMNS.len()).map(width).collect();
    for row in rows.iter().filter(|_| rows.len() > 1) {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        text += &format!("{}\n", cells.join("  ").trim_end());
    }
    text + &format!("Kernels: {}", diff::totals(kernels))
}
