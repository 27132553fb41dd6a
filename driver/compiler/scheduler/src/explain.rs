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
        let before = &lines[..complaint
            .line
            .map_or(0, |line| (line as usize).min(lines.len()))];
        let marker = before
            .iter()
            .rev()
            .find(|line| line.ends_with(" inline asm"));
        // What asm leaves open, such as a brace or a statement, is noticed further on.
        let is_syntax = complaint.text.starts_with("Parsing error");
        let asm_start = before
            .iter()
            .rposition(|line| *line == "// begin inline asm")
            .filter(|_| is_syntax || marker == Some(&"// begin inline asm"));
        let text = complaint.text.replace("%asm_", "%");
        let diagnostic = match (
            KNOWN.iter().find(|(sign, ..)| text.contains(sign)),
            asm_start,
        ) {
            (Some((_, code, help)), _) => code
                .error(format!("{what} does not build for {arch}: {text}"))
                .help(*help),
            (None, Some(_)) => {
                Code::InvalidAsm.error(format!("inline asm in {what} is not valid PTX: {text}"))
            }
            (None, None) => Code::Ptxas
                .error(format!("ptxas rejects the PTX of {what}: {text}"))
                .help("this is a fault of kpipe's; `--stop-after ptx` writes the PTX for a report"),
        };
        let diagnostic = before.last().iter().fold(diagnostic, |diagnostic, line| {
            diagnostic.note(format!("the PTX is `{line}`"))
        });
        let place = source_line(&lines, &before[..asm_start.unwrap_or(before.len())])
            .unwrap_or_else(|| start.clone());
        // One mistake often draws several complaints.
        if diagnostics
            .iter()
            .all(|earlier| *earlier.location != place || earlier.code != diagnostic.code)
        {
            diagnostics.push(diagnostic.at(place));
        }
    }
    diagnostics
}

/// The last `.loc` of `before`. The text is searched, since PTX that ptxas rejects may not parse.
fn source_line(all: &[&str], before: &[&str]) -> Option<Location> {
    let numbers = |line: &&str| -> Option<Vec<u32>> {
        line.strip_prefix(".loc")?
            .split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
            .take(3)
            .map(|word| word.parse().ok())
            .collect()
    };
    let [file, line, column] = before
        .iter()
        .rev()
        .filter_map(numbers)
        .find(|numbers| numbers.get(1) != Some(&0))?[..]
    else {
        return None;
    };
    let name = all.iter().find_map(|line| {
        let (number, name) = line.strip_prefix(".file")?.trim_start().split_once(' ')?;
        (number.parse() == Ok(file)).then(|| unescape(name.trim().trim_matches('"')))
    })?;
    Some(Location::new(name.trim_start_matches("./"), line, column))
}
