//! The counts as a table for people, and as CSV.

use std::cmp::Reverse;

use kpipe_formats::report::{KernelReport, KernelStatus};
use kpipe_formats::stats::{Accesses, Limit, Operations, Run, Traffic};

const LEVELS: [&str; 3] = ["written", "compiled", "run"];

/// Each figure that the level can have, in the same order for every kernel.
type Column = Vec<(&'static str, Option<String>)>;

fn cells<T: Default>(counts: Option<&T>, entries: fn(&T) -> Vec<(&'static str, u64)>) -> Column {
    let all = entries(counts.unwrap_or(&T::default())).into_iter();
    all.map(|(name, number)| (name, counts.map(|_| number.to_string())))
        .collect()
}

fn columns(kernel: &KernelReport) -> [Column; 3] {
    let (compiled, run) = (kernel.stats.compiled.as_ref(), kernel.stats.run.as_ref());
    let (used, occupancy) = (
        kernel.resources,
        compiled.and_then(|compiled| compiled.occupancy),
    );
    let as_compiled = [
        cells(
            compiled.and_then(|compiled| compiled.operations.as_ref()),
            Operations::entries,
        ),
        cells(
            compiled.map(|compiled| &compiled.accesses),
            Accesses::entries,
        ),
        vec![
            (
                "ptx_instructions",
                compiled.map(|compiled| compiled.ptx_instructions.to_string()),
            ),
            ("registers", used.map(|used| used.registers.to_string())),
            ("spill_bytes", used.map(|used| used.spill_bytes.to_string())),
            (
                "shared_bytes",
                used.map(|used| used.shared_bytes.to_string()),
            ),
            (
                "occupancy",
                occupancy.map(|occupancy| format!("{:.3}", occupancy.ratio)),
            ),
        ],
    ];
    let mut as_run = [
        cells(run.map(|run| &run.operations), Operations::entries),
        cells(run.map(|run| &run.accesses), Accesses::entries),
        cells(run.map(|run| &run.traffic), Traffic::entries),
        vec![
            (
                "arithmetic_intensity",
                run.and_then(|run| run.arithmetic_intensity)
                    .map(|ratio| format!("{ratio:.3}")),
            ),
            ("launches", run.map(|run| run.launches.to_string())),
        ],
    ]
    .concat();
    // A run has no count of loops, and knows where each generic address points.
    as_run.retain(|(name, _)| *name != "loops" && !name.starts_with("generic_"));
    let as_written = cells(
        kernel
            .stats
            .written
            .as_ref()
            .map(|written| &written.operations),
        Operations::entries,
    );
    [as_written, as_compiled.concat(), as_run]
}

/// Rows that are zero throughout are left out, but for the ones that people come for.
pub fn render(kernel: &KernelReport) -> String {
    const ALWAYS: [&str; 7] = [
        "float_add",
        "float_mul",
        "float_div",
        "spill_bytes",
        "divergent_branches",
        "uncoalesced_accesses",
        "bank_conflicts",
    ];
    let failed = if kernel.status == KernelStatus::Failed {
        ", failed to build"
    } else {
        ""
    };
    let mut text = format!(
        "{} ({}, {}{failed})\n",
        kernel.name, kernel.source, kernel.arch
    );
    let mut levels: Vec<_> = LEVELS.into_iter().zip(columns(kernel)).collect();
    levels.retain(|(_, column)| column.iter().any(|(_, cell)| cell.is_some()));
    let row = |name: &str, cells: Vec<&str>| {
        let row = cells.iter().fold(format!("  {name:<22}"), |row, cell| {
            row + &format!(" {cell:>13}")
        });
        format!("{}\n", row.trim_end())
    };
    text += &row("", levels.iter().map(|(level, _)| *level).collect());
    let mut shown = Vec::new();
    for &(name, _) in levels.iter().flat_map(|(_, column)| column) {
        let cell = |column: &'_ Column| {
            column
                .iter()
                .find(|(own, _)| *own == name)
                .and_then(|(_, cell)| cell.clone())
                .unwrap_or_default()
        };
        let cells: Vec<_> = levels.iter().map(|(_, column)| cell(column)).collect();
        let tells = |cell: &String| !cell.is_empty() && (cell != "0" || ALWAYS.contains(&name));
        if !shown.contains(&name) && cells.iter().any(tells) {
            shown.push(name);
            text += &row(name, cells.iter().map(String::as_str).collect());
        }
    }
    if let Some(occupancy) = kernel
        .stats
        .compiled
        .as_ref()
        .and_then(|compiled| compiled.occupancy)
    {
        let limit = match occupancy.limited_by {
            Limit::Warps => "the number of warps",
            Limit::Blocks => "the number of blocks",
            Limit::Registers => "registers",
            Limit::SharedMemory => "shared memory",
        };
        text += &format!(
            "  Occupancy is for blocks of {} threads, and limited by {limit}.\n",
            occupancy.block_threads
        );
    }
    text + &kernel
        .stats
        .run
        .as_ref()
        .map(blamed_lines)
        .unwrap_or_default()
}

fn blamed_lines(run: &Run) -> String {
    let mut text = String::new();
    for (name, figure) in Traffic::BLAMED {
        let mut lines: Vec<_> = run
            .lines
            .iter()
            .filter(|line| figure(&line.traffic) > 0)
            .collect();
        lines.sort_by_key(|line| Reverse(figure(&line.traffic)));
        let shares = lines.iter().take(3).map(|line| {
            let share = 100.0 * figure(&line.traffic) as f64 / figure(&run.traffic) as f64;
            format!("{}:{} ({share:.0}%)", line.file, line.line)
        });
        if !lines.is_empty() {
            text += &format!("  Most {name}: {}\n", shares.collect::<Vec<_>>().join(", "));
        }
    }
    text
}

pub fn csv(kernels: &[KernelReport]) -> String {
    let mut rows = Vec::new();
    for kernel in kernels {
        let status = if kernel.status == KernelStatus::Ok {
            "ok"
        } else {
            "failed"
        };
        let mut header = ["name", "source", "arch", "status"]
            .map(str::to_owned)
            .to_vec();
        let mut row = [&kernel.name, &kernel.source, kernel.arch.name(), status]
            .map(as_text)
            .to_vec();
        for (level, column) in LEVELS.into_iter().zip(columns(kernel)) {
            header.extend(column.iter().map(|(name, _)| format!("{level}.{name}")));
            row.extend(column.into_iter().map(|(_, cell)| cell.unwrap_or_default()));
        }
        rows.extend(rows.is_empty().then_some(header));
        rows.push(row);
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Rows of one length always go into memory.
    let _ = rows.iter().try_for_each(|row| writer.write_record(row));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let quote = if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    format!("{quote}{cell}")
}
