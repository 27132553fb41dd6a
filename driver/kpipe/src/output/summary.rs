//! The lines that tell people what was built, found and launched.

use std::collections::HashSet;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use kpipe_formats::arch::Arch;
use kpipe_formats::report::{
    CacheReport, DeviceKind, DeviceReport, KernelReport, KernelStatus, LaunchReport, LaunchStatus,
    ToolReport,
};
use kpipe_formats::text::count;
use kpipe_formats::translation::{Status, TranslatedKernel};

use super::Console;
use super::render::printable;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const PLAIN: Style = Style::new().bold();

fn status(console: &mut Console, style: Style, word: &str, text: &str) {
    console.line(&format!("{style}{word:>9}{style:#} {}", printable(text)));
}

pub fn build(console: &mut Console, archs: &[Arch], folder: &Path, written: bool) {
    let kernels = &console.report.kernels;
    let with_status = |status| {
        let kernels = kernels.iter().filter(|kernel| kernel.status == status);
        kernels
            .map(|kernel| (&kernel.source, &kernel.name, &kernel.entry))
            .collect::<HashSet<_>>()
            .len()
    };
    let (built, failed) = (
        with_status(KernelStatus::Ok),
        with_status(KernelStatus::Failed),
    );
    let archs = archs
        .iter()
        .map(|arch| arch.name())
        .collect::<Vec<_>>()
        .join(", ");
    let failures = if failed > 0 {
        format!("; {failed} failed")
    } else {
        String::new()
    };
    let text = if written {
        format!(
            "{} for {archs} into {}{failures}",
            count(built, "kernel"),
            folder.display()
        )
    } else {
        format!(
            "nothing{failures}; {} keeps its earlier build",
            folder.display()
        )
    };
    status(
        console,
        if console.report.ok { GOOD } else { BAD },
        "built",
        &text,
    );
}

/// A line for each kernel and architecture.
pub fn kernels(console: &mut Console) {
    for KernelReport {
        name,
        source,
        arch,
        status: outcome,
        cached,
        resources,
        ..
    } in console.report.kernels.clone()
    {
        let mut text = format!("{name} ({source}, {arch})");
        if let Some(used) = resources {
            text += &format!(": {}", count(used.registers as usize, "register"));
            for (bytes, how) in [(used.shared_bytes, "shared"), (used.spill_bytes, "spilled")] {
                if bytes > 0 {
                    text += &format!(", {bytes} bytes {how}");
                }
            }
        }
        match outcome {
            KernelStatus::Ok => status(console, GOOD, if cached { "cached" } else { "ok" }, &text),
            KernelStatus::Failed => status(console, BAD, "failed", &text),
        }
    }
}

pub fn device(console: &mut Console, device: &DeviceReport) {
    status(
        console,
        PLAIN,
        "device",
        &format!("{}: {}", device_name(device.kind), device.description),
    );
}

pub fn launch(console: &mut Console, launch: &LaunchReport) {
    console.verbatim(&launch.stdout);
    if !launch.stdout.is_empty() && !launch.stdout.ends_with('\n') {
        console.verbatim("\n");
    }
    let (word, style) = outcome(launch.status);
    let kernel = if launch.name == launch.kernel {
        String::new()
    } else {
        format!("{}, ", launch.kernel)
    };
    let loaded = launch
        .loaded
        .as_ref()
        .map(|loaded| format!(", {loaded}"))
        .unwrap_or_default();
    status(
        console,
        style,
        word,
        &format!(
            "{} ({kernel}{}{loaded})",
            launch.name,
            device_name(launch.device)
        ),
    );
}

pub fn launches(console: &mut Console) {
    let launches = &console.report.launches;
    let mut parts = Vec::new();
    for status in [
        LaunchStatus::Passed,
        LaunchStatus::Unchecked,
        LaunchStatus::Failed,
        LaunchStatus::Skipped,
    ] {
        let number = launches
            .iter()
            .filter(|launch| launch.status == status)
            .count();
        if number > 0 {
            parts.push(format!("{number} {}", outcome(status).0));
        }
    }
    let text = match launches.len() {
        0 => "no launches".to_owned(),
        all => format!("{}: {}", count(all, "launch"), parts.join(", ")),
    };
    status(
        console,
        if console.report.ok { GOOD } else { BAD },
        "finished",
        &text,
    );
}

/// Shows a tool, and adds it to the report.
pub fn tool(console: &mut Console, tool: ToolReport) {
    let detail = tool.detail.as_ref().map(|detail| format!("({detail})"));
    let facts: Vec<_> = [tool.version.clone(), tool.path.clone(), detail]
        .into_iter()
        .flatten()
        .collect();
    let (word, style) = if tool.found {
        ("found", GOOD)
    } else {
        ("missing", DOUBTFUL)
    };
    status(
        console,
        style,
        word,
        format!("{:<13}{}", tool.name, facts.join(" ")).trim_end(),
    );
    console.report.tools.push(tool);
}

fn outcome(status: LaunchStatus) -> (&'static str, Style) {
    match status {
        LaunchStatus::Passed => ("passed", GOOD),
        LaunchStatus::Unchecked => ("unchecked", PLAIN),
        LaunchStatus::Failed => ("failed", BAD),
        LaunchStatus::Skipped => ("skipped", DOUBTFUL),
    }
}

fn device_name(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cuda => "cuda",
        DeviceKind::Sim => "sim",
    }
}

pub fn cache(
    console: &mut Console,
    CacheReport {
        path,
        entries,
        bytes,
        limit_bytes,
    }: &CacheReport,
) {
    let (mib, limit) = (*bytes as f64 / f64::from(1 << 20), limit_bytes >> 20);
    status(
        console,
        PLAIN,
        "cache",
        &format!("{path}: {mib:.1} MiB of {limit} MiB; entries: {entries}"),
    );
}

pub fn translation(console: &mut Console, kernels: &[TranslatedKernel]) {
    for kernel in kernels {
        let (style, word, remark) = match kernel.status {
            Status::Identical => (GOOD, "agrees", "every byte is the same"),
            Status::Close => (GOOD, "agrees", "within the tolerance"),
            Status::Differs => (BAD, "differs", ""),
            Status::Refused => (BAD, "refused", ""),
            _ => (PLAIN, "written", "not run"),
        };
        let mut text = kernel.name.clone();
        if let Some(new) = kernel.new_name.as_ref().filter(|new| **new != kernel.name) {
            text += &format!(" as {new}");
        }
        if let Some(file) = &kernel.file {
            text += &format!(" in {file}");
        }
        match kernel.reason.as_deref().unwrap_or(remark) {
            "" => {}
            remark => text += &format!(": {remark}"),
        }
        status(console, style, word, &text);
    }
}
