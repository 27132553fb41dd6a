//! Finds the PTX in what a program loads: text, a cubin or a fat binary.

use kpipe_core::arch::{Arch, Reach};
use kpipe_core::code::Code;
use kpipe_core::diagnostic::Diagnostic;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use crate::Cuobjdump;

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FAT_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();
/// Where ptxas keeps its input under `-lineinfo`, a line to a string. A linked cubin has one for each part, or
/// several parts in one.
const PTX_SECTION: &str = ".nv_debug_ptx_txt";
/// Between the parts of what [`join`] makes.
const NEXT_PART: &str = "\n// kpipe: the next module of the link\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Text,
    Cubin,
    Fat,
}

impl Format {
    /// Reads no further than the first byte that differs, so a short text is safe.
    pub fn of(byte_at: impl Fn(usize) -> Option<u8>) -> Self {
        let starts_with = |magic: &[u8]| (0..magic.len()).all(|at| byte_at(at) == Some(magic[at]));
        if starts_with(ELF_MAGIC) {
            Self::Cubin
        } else if starts_with(FAT_MAGIC) {
            Self::Fat
        } else {
            Self::Text
        }
    }

    /// The length of an image that comes as a bare pointer. That of a text is without its NUL.
    pub fn length(self, byte_at: impl Fn(usize) -> u8) -> usize {
        let field = |at: usize, size: usize| {
            (at..at + size).rfold(0, |number, at| number << 8 | usize::from(byte_at(at)))
        };
        match self {
            Self::Text => (0..).take_while(|&at| byte_at(at) != 0).count(),
            Self::Fat => field(6, 2).saturating_add(field(8, 8)),
            // Its two tables come last.
            Self::Cubin => {
                let segments = field(0x20, 8).saturating_add(field(0x36, 2) * field(0x38, 2));
                segments.max(field(0x28, 8).saturating_add(field(0x3a, 2) * field(0x3c, 2)))
            }
        }
    }
}

/// What some PTX is built for. It may be older than any [`Arch`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Such as `sm_90a`.
    pub name: String,
    pub capability: u32,
    reach: Reach,
}

impl Target {
    pub fn of(ptx: &str) -> Option<Self> {
        let words = ptx.lines().flat_map(|line| {
            let code = line.split("//").next().unwrap_or_default();
            code.split([' ', '\t', ',']).filter(|word| !word.is_empty())
        });
        let name = words.skip_while(|&word| word != ".target").nth(1)?;
        let (_, number) = name.split_once('_')?;
        Some(Self {
            name: name.to_owned(),
            capability: number.trim_end_matches(['a', 'f']).parse().ok()?,
            reach: match number.chars().last() {
                Some('a') => Reach::Exact,
                Some('f') => Reach::Family,
                _ => Reach::Forward,
            },
        })
    }

    fn runs_on(&self, arch: Arch) -> bool {
        let (own, device) = (self.capability, arch.capability());
        match self.reach {
            Reach::Exact => own == device,
            Reach::Family => own <= device && own / 10 == device / 10,
            Reach::Forward => own <= device,
        }
    }
}

/// The modules of PTX that together are the image's code for `arch`.
pub fn ptx_of(image: &[u8], arch: Arch, tool: &Cuobjdump) -> Result<Vec<String>, Diagnostic> {
    let mut choices = match Format::of(|at| image.get(at).copied()) {
        Format::Text => vec![text(image).split(NEXT_PART).map(str::to_owned).collect()],
        Format::Cubin => vec![ptx_in_cubin(image)],
        Format::Fat => {
            let files = tool.ptx_files(image)?;
            files.iter().map(|file| vec![text(file)]).collect()
        }
    };
    let runs = |parts: &Vec<String>| target(parts).is_some_and(|target| target.runs_on(arch));
    if image.starts_with(FAT_MAGIC) && !choices.iter().any(runs) {
        choices.extend(tool.cubins(image)?.iter().map(|cubin| ptx_in_cubin(cubin)));
    }
    choices.retain(|parts| !parts.is_empty());
    if choices.is_empty() {
        return Err(Code::NoCode
            .error("the program loads machine code that holds no PTX, and the simulator runs only PTX")
            .help("build it with `-lineinfo`, or keep the PTX, as `-arch=sm_90` does and `-code=sm_90` does not"));
    }
    let targets: Vec<_> = choices.iter().filter_map(|parts| target(parts)).collect();
    let Some(first) = targets.first() else {
        return Err(Code::InvalidPtx
            .error("the program loads an image that is no PTX, cubin or fat binary"));
    };
    let fitness =
        |parts: &Vec<String>| target(parts).map(|it| (it.capability, it.reach != Reach::Forward));
    choices
        .into_iter()
        .filter(runs)
        .max_by_key(fitness)
        .ok_or_else(|| {
            let name = &first.name;
            Code::WrongArchitecture
                .error(format!("the program's code for {name} can't run on {arch}"))
                .help(format!("pass `--arch {name}` to `kpipe exec`"))
        })
}

/// An image that [`ptx_of`] takes apart again.
pub fn join(parts: &[String]) -> String {
    parts.join(NEXT_PART)
}

/// The latest of the parts' targets.
pub fn target(parts: &[String]) -> Option<Target> {
    let targets = parts.iter().filter_map(|ptx| Target::of(ptx));
    targets.max_by_key(|target| target.capability)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches('\0')
        .to_owned()
}

fn ptx_in_cubin(cubin: &[u8]) -> Vec<String> {
    let Ok(file) = ElfFile64::<Endianness>::parse(cubin) else {
        return Vec::new();
    };
    file.sections()
        .filter(|section| {
            section
                .name()
                .is_ok_and(|name| name.starts_with(PTX_SECTION))
        })
        .filter_map(|section| section.data().ok())
        .flat_map(|lines| modules(&text(lines)))
        .collect()
}

/// Each module has one `.version`, before all but its comments.
fn modules(lines: &str) -> Vec<String> {
    let (mut modules, mut current, mut has_version) = (Vec::new(), String::new(), false);
    for line in lines.split('\0') {
        if line.trim_start().starts_with(".version") && std::mem::replace(&mut has_version, true) {
            modules.push(std::mem::take(&mut current));
        }
        current.extend([line, "\n"]);
    }
    modules.push(current);
    modules
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_section_may_hold_several_modules() {
        let modules = super::modules("// a\0.version 8.0\0one\0.version 8.1\0two");
        assert_eq!(
            modules,
            ["// a\n.version 8.0\none\n", ".version 8.1\ntwo\n"]
        );
    }
}
