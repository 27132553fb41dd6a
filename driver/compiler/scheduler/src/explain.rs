//! Says in the source's terms what ptxas said about generated PTX.

use kpipe_formats::arch::{Arch, Reach};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};

use crate::assembler::Complaint;
use crate::lines::unescape;

/// What a complaint contains, then the code and the remedy.
const KNOWN: [(&str, Code, &str); 7] = [
    (
        "not supported on .target",
        Code::NeedsNewerGpu,
        "build for an architecture that has it, or guard it with `__CUDA_ARCH__`",
    ),
    (
        "requires .target",
        Code::NeedsNewerGpu,
        "build for an architecture that has it, or guard it with `__CUDA_ARCH__`",
    ),
    (
        "requires PTX ISA",
        Code::NeedsNewerTools,
        "point KPIPE_PTXAS or CUDA_HOME to a newer release",
    ),
    (
        "too much shared data",
        Code::OverLimit,
        "static shared memory ends at 48 KiB; take more as dynamic shared memory, or as a `local` parameter",
    ),
    (
        "too much parameter space",
        Code::OverLimit,
        "pass large arguments in a buffer",
    ),
    (
        "too much local data",
        Code::OverLimit,
        "a thread's stack ends at 512 KiB; keep large arrays in a buffer",
    ),
    (
        "too much global constant data",
        Code::OverLimit,
        "the constant bank holds 64 KiB, the builtins' tables included",
    ),
];

/// The variant of `arch` for one GPU alone, if it has one and isn't it.
pub fn exact_variant(arch: Arch) -> Option<Arch> {
    let mut variants = Arch::ALL
        .iter()
        .copied()
        .filter(|other| other.capability() == arch.capability() && *other != arch);
    variants.find(|variant| variant.reach() == Reach::Exact)
}

/// `what` names the kernels, and `start` is where the first is defined. `ptx` should have source lines.
pub fn explain(
    complaints: &[Complaint],
    ptx: &str,
    arch: Arch,
    what: &str,
    start: &Location,
) -> Vec<Diagnostic> {
    let lines: Vec<_> = ptx.lines().map(str::trim).collect();
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for complaint in complaints {
        let end = lines.len().min(complaint.line.unwrap_or(0) as usize);
        let before = &lines[..end];
        let asm_start = blamed_asm(complaint, before);
        let mut diagnostic = describe(complaint, asm_start.is_some(), arch, what);
        if let Some(line) = before.last() {
            diagnostic = diagnostic.note(format!("the PTX is `{line}`"));
        }
        let place = source_line(&lines, &before[..asm_start.unwrap_or(end)]);
        let diagnostic = diagnostic.at(place.unwrap_or_else(|| start.clone()));
        // One mistake often draws several complaints.
        let is_the_same = |earlier: &Diagnostic| {
            earlier.location == diagnostic.location && earlier.code == diagnostic.code
        };
        if !diagnostics.iter().any(is_the_same) {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

/// Where the inline asm starts that is to blame, among the lines up to the one that ptxas names.
fn blamed_asm(complaint: &Complaint, before: &[&str]) -> Option<usize> {
    let start = before
        .iter()
        .rposition(|line| *line == "// begin inline asm")?;
    let is_inside = !before[start..].contains(&"// end inline asm");
    // What asm leaves open, such as a brace or a statement, is noticed further on.
    let is_syntax = complaint.text.starts_with("Parsing error");
    (is_inside || is_syntax).then_some(start)
}

fn describe(complaint: &Complaint, is_of_asm: bool, arch: Arch, what: &str) -> Diagnostic {
    let text = complaint.text.replace("%asm_", "%");
    if let Some((_, code, help)) = KNOWN.iter().find(|(sign, ..)| text.contains(sign)) {
        let message = format!("{what} does not build for {arch}: {text}");
        return code.error(message).help(*help);
    }
    if is_of_asm {
        return Code::InvalidAsm.error(format!("inline asm in {what} is not valid PTX: {text}"));
    }
    Code::Ptxas
        .error(format!("ptxas rejects the PTX of {what}: {text}"))
        .help("this is a fault of kpipe's; `--stop-after ptx` writes the PTX for a report")
}

/// The last `.loc` of `before` that has a line. The text is searched, since PTX that ptxas rejects may not parse.
fn source_line(all: &[&str], before: &[&str]) -> Option<Location> {
    let mut places = before.iter().rev().filter_map(|line| read_loc(line));
    let [file, line, column] = places.find(|[_, line, _]| *line != 0)?;
    let name = all.iter().find_map(|line| {
        let (number, name) = line.strip_prefix(".file")?.trim_start().split_once(' ')?;
        (number.parse() == Ok(file)).then(|| unescape(name.trim().trim_matches('"')))
    })?;
    Some(Location::new(name.trim_start_matches("./"), line, column))
}

/// The numbers of the file, the line and the column.
fn read_loc(line: &str) -> Option<[u32; 3]> {
    let words = line.strip_prefix(".loc")?.split([' ', '\t', ',']);
    let mut words = words.filter(|word| !word.is_empty());
    let mut next = || words.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}
