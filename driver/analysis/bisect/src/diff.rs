//! Compares two built folders, kernel by kernel.

use std::path::Path;

use kpipe_formats::arch::Arch;
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::regression::{Figures, KernelChange, KernelDiff};
use kpipe_formats::unit::{Kernel, Unit};
use kpipe_protocol::names::KernelFilter;

use crate::metric::{self, Limit, Reading};
use crate::renumber;

pub const COLUMNS: [&str; 8] = [
    "Kernel",
    "Source",
    "Arch",
    "Change",
    "Registers",
    "Spill bytes",
    "Shared bytes",
    "Instructions",
];

struct Side<'a> {
    name: &'a str,
    entry: Option<&'a str>,
    source: &'a str,
    arch: Arch,
    /// `None` if it failed to build.
    figures: Option<Figures>,
    ptx: Option<&'a str>,
}

fn sides<'a>(folder: &'a BuiltFolder, filter: &KernelFilter, archs: &[Arch]) -> Vec<Side<'a>> {
    let built = folder.units.iter().flat_map(|unit| {
        unit.kernels.iter().map(move |kernel| Side {
            name: &kernel.signature.name,
            entry: Some(&kernel.signature.entry),
            source: &unit.source,
            arch: unit.arch,
            figures: Some(metric::figures(
                kernel.resources,
                unit.code.cubin.as_deref(),
                &kernel.signature.entry,
            )),
            ptx: unit.code.ptx.as_deref(),
        })
    });
    let failed = folder.failed.iter().filter_map(|kernel| {
        let (name, source) = (kernel.name.as_deref()?, &kernel.source);
        Some(Side {
            name,
            entry: None,
            source,
            arch: kernel.arch,
            figures: None,
            ptx: None,
        })
    });
    let is_wanted =
        |side: &Side| filter.accepts(side.name) && (archs.is_empty() || archs.contains(&side.arch));
    built.chain(failed).filter(is_wanted).collect()
}

/// In the new folder's order, then what it lacks. Empty lists narrow nothing.
pub fn compare(
    old: &BuiltFolder,
    new: &BuiltFolder,
    globs: &[String],
    archs: &[Arch],
) -> Vec<KernelDiff> {
    let filter = KernelFilter::new(globs);
    let mut unpaired = sides(old, &filter, archs);
    let mut pairs: Vec<_> = sides(new, &filter, archs)
        .into_iter()
        .map(|side| (None, side))
        .collect();
    // The closest first: a kernel may have overloads, change its parameters, move to another file, or be
    // numbered anew by what generates it.
    let likenesses: [fn(&Side, &Side) -> bool; 5] = [
        |old, new| (old.name, old.source, old.entry) == (new.name, new.source, new.entry),
        |old, new| (old.name, old.source) == (new.name, new.source),
        |old, new| (old.name, old.entry) == (new.name, new.entry),
        |old, new| old.name == new.name,
        |old, new| differ_by_a_counter(old.name, new.name),
    ];
    for is_alike in likenesses {
        for (partner, new) in pairs.iter_mut().filter(|(partner, _)| partner.is_none()) {
            let is_it = |old: &Side| old.arch == new.arch && is_alike(old, new);
            *partner = unpaired
                .iter()
                .position(is_it)
                .map(|index| unpaired.remove(index));
        }
    }
    let row = |side: &Side, change, old, new, ptx_diff| KernelDiff {
        name: side.name.to_owned(),
        source: side.source.to_owned(),
        arch: side.arch,
        change,
        old,
        new,
        ptx_diff,
    };
    let present = pairs.iter().map(|(old, new)| {
        let before = old.as_ref().and_then(|old| old.figures);
        let ptx_diff = old.as_ref().and_then(|old| ptx_diff(old, new));
        let change = match (before, new.figures) {
            (_, None) => KernelChange::Failed,
            (None, _) => KernelChange::Added,
            (before, after) if before == after && ptx_diff.is_none() => KernelChange::Same,
            _ => KernelChange::Changed,
        };
        row(new, change, before, new.figures, ptx_diff)
    });
    let gone = unpaired.iter().map(|old| {
        let source_failed = new
            .failed
            .iter()
            .any(|failed| failed.name.is_none() && failed.source == old.source);
        row(
            old,
            if source_failed {
                KernelChange::Failed
            } else {
                KernelChange::Removed
            },
            old.figures,
            None,
            None,
        )
    });
    present.chain(gone).collect()
}

/// Whether they are the same but for one number, as `fused_3` and `fused_12` are. A template's arguments are no counters.
fn differ_by_a_counter(old: &str, new: &str) -> bool {
    fn pieces(name: &str) -> Vec<&[u8]> {
        let is_same_kind = |one: &u8, next: &u8| one.is_ascii_digit() == next.is_ascii_digit();
        name.as_bytes().chunk_by(is_same_kind).collect()
    }
    let (before, after) = (pieces(old), pieces(new));
    let changes: Vec<_> = before
        .iter()
        .zip(&after)
        .filter(|(one, other)| one != other)
        .collect();
    let is_one_number = matches!(changes[..], [(one, other)] if one[0].is_ascii_digit() && other[0].is_ascii_digit());
    is_one_number && before.len() == after.len() && !old.contains('<')
}

fn ptx_diff(old: &Side, new: &Side) -> Option<String> {
    if old.name == new.name {
        return renumber::ptx(old.ptx?, new.ptx?);
    }
    renumber::ptx(&old.ptx?.replace(old.entry?, new.entry?), new.ptx?)
}

/// A unit for each of this one's kernels, whose PTX lacks the others', so that each has its own diff.
pub fn kernels_apart(unit: &Unit) -> Vec<Unit> {
    let ptx = unit.code.ptx.as_deref().unwrap_or_default();
    let (shared, entries) = renumber::split_entries(ptx);
    let mut bare = unit.clone();
    bare.kernels.clear();
    bare.code.ptx = None;
    let apart = |kernel: &Kernel| {
        let own = entries
            .get(&*kernel.signature.entry)
            .map_or("", String::as_str);
        let mut alone = bare.clone();
        alone.kernels.push(kernel.clone());
        alone.code.ptx = Some(shared.clone() + own);
        alone
    };
    unit.kernels.iter().map(apart).collect()
}

/// The new folder's figures. One that is missing must not pass for one within the limit.
pub fn readings(
    kernels: &[KernelDiff],
    limit: Limit,
    folder: &Path,
) -> Result<Vec<Reading>, Failure> {
    let read = |kernel: &KernelDiff, figures| {
        let figure = limit.metric.of(figures).ok_or_else(|| {
            let (folder, unit) = (folder.display(), limit.metric.unit());
            let message = format!(
                "`{folder}` has no count of {unit} for kernel `{}`",
                kernel.name
            );
            Failure::usage(
                Code::BuiltFolder
                    .error(message)
                    .help("build it without `--stop-after`"),
            )
        })?;
        Ok(Reading::of_kernel(&kernel.name, kernel.arch, figure))
    };
    kernels
        .iter()
        .filter_map(|kernel| Some(read(kernel, kernel.new?)))
        .collect()
}

/// Under [`COLUMNS`].
pub fn cells(kernel: &KernelDiff) -> [String; 8] {
    let figure = |pick: fn(Figures) -> Option<u32>| match (
        kernel.old.and_then(pick),
        kernel.new.and_then(pick),
    ) {
        (Some(old), Some(new)) if old != new => {
            format!("{old} -> {new} ({:+})", i64::from(new) - i64::from(old))
        }
        (_, Some(only)) | (Some(only), None) => only.to_string(),
        (None, None) => "-".to_owned(),
    };
    [
        kernel.name.clone(),
        kernel.source.clone(),
        kernel.arch.to_string(),
        format!("{:?}", kernel.change).to_lowercase(),
        figure(|figures| figures.registers),
        figure(|figures| figures.spill_bytes),
        figure(|figures| figures.shared_bytes),
        figure(|figures| figures.instructions),
    ]
}

/// As in `1 changed, 2 same`.
pub fn totals(kernels: &[KernelDiff]) -> String {
    use KernelChange::{Added, Changed, Failed, Removed, Same};
    let total = |change| {
        let count = kernels
            .iter()
            .filter(|kernel| kernel.change == change)
            .count();
        (count > 0).then(|| format!("{count} {change:?}").to_lowercase())
    };
    let totals: Vec<_> = [Changed, Added, Removed, Failed, Same]
        .into_iter()
        .filter_map(total)
        .collect();
    if totals.is_empty() {
        "none".to_owned()
    } else {
        totals.join(", ")
    }
}
