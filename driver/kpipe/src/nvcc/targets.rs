//! What `-arch`, `-code` and `-gencode` ask for.

use kpipe_formats::arch::{Arch, Reach};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;

use crate::building::native_arch;

/// nvcc 13's.
const DEFAULT: Arch = Arch::Sm75;

/// As they were written.
#[derive(Default)]
pub struct Targets {
    pub arch: Option<String>,
    pub code: Vec<String>,
    pub gencodes: Vec<String>,
}

/// One run of the compiler, and what is kept of it.
#[derive(Debug, PartialEq)]
pub struct Target {
    /// What the PTX is written for.
    pub arch: Arch,
    pub keeps_ptx: bool,
    /// The GPUs that the PTX is assembled for.
    pub gpus: Vec<Arch>,
}

impl Targets {
    pub fn is_empty(&self) -> bool {
        self.arch.is_none() && self.gencodes.is_empty()
    }

    /// One for each architecture of PTX.
    pub fn resolve(&self) -> Result<Vec<Target>, Diagnostic> {
        let mut targets = Vec::new();
        for gencode in &self.gencodes {
            let (arch, code) = split_gencode(gencode).ok_or_else(|| {
                let error = Code::BadFlag.error(format!("`-gencode {gencode}` is malformed"));
                error.help("write it as `-gencode arch=compute_90,code=sm_90`")
            })?;
            add(&mut targets, arch, code)?;
        }
        let code: Vec<_> = self.code.iter().map(String::as_str).collect();
        match self.arch.as_deref() {
            Some(arch) if !code.is_empty() => add(&mut targets, arch, code)?,
            Some(which @ ("all" | "all-major")) => add_all(&mut targets, which == "all")?,
            Some("native") => add_short(&mut targets, native_arch().name())?,
            Some(arch) => add_short(&mut targets, arch)?,
            None if !code.is_empty() => add(&mut targets, DEFAULT.name(), code)?,
            None if targets.is_empty() => add_short(&mut targets, DEFAULT.name())?,
            None => {}
        }
        Ok(targets)
    }
}

pub fn virtual_name(arch: Arch) -> String {
    arch.name().replace("sm_", "compute_")
}

fn parse(name: &str) -> Result<Arch, Diagnostic> {
    (name.replace("compute_", "sm_").parse::<Arch>())
        .map_err(|unknown| Code::BadFlag.error(unknown.to_string()))
}

/// Of `arch=compute_80,code=[sm_80,compute_80]`, where quotes may stand for the brackets.
fn split_gencode(gencode: &str) -> Option<(&str, Vec<&str>)> {
    let (mut arch, mut code) = (None, Vec::new());
    for part in gencode.split(',') {
        let part = part.trim_matches(['"', '\\']);
        match part.strip_prefix("arch=") {
            Some(name) => arch = Some(name),
            None if code.is_empty() => code.push(part.strip_prefix("code=")?),
            None => code.push(part),
        }
    }
    let bare = code
        .iter()
        .map(|one| one.trim_matches(['[', ']', '"', '\\']));
    Some((arch?, bare.collect())).filter(|_| !code.is_empty())
}

/// `-arch=sm_90` is short for its machine code and its PTX.
fn add_short(targets: &mut Vec<Target>, name: &str) -> Result<(), Diagnostic> {
    add(targets, name, vec![name, &virtual_name(parse(name)?)])
}

/// Machine code for each GPU, and the PTX of the newest generation.
fn add_all(targets: &mut Vec<Target>, has_minors: bool) -> Result<(), Diagnostic> {
    let is_major = |arch: &&Arch| arch.capability().is_multiple_of(10) || **arch == DEFAULT;
    let plain = || {
        Arch::ALL
            .iter()
            .filter(|arch| arch.reach() == Reach::Forward)
    };
    for arch in plain().filter(|arch| has_minors || is_major(arch)) {
        add(targets, arch.name(), vec![arch.name()])?;
    }
    let newest = plain().rfind(is_major).unwrap_or(&DEFAULT);
    add_short(targets, newest.name())
}

fn add(targets: &mut Vec<Target>, name: &str, code: Vec<&str>) -> Result<(), Diagnostic> {
    let arch = parse(name)?;
    let index = targets.iter().position(|target| target.arch == arch);
    let index = index.unwrap_or_else(|| {
        targets.push(Target {
            arch,
            keeps_ptx: false,
            gpus: Vec::new(),
        });
        targets.len() - 1
    });
    let target = &mut targets[index];
    for one in code {
        let gpu = parse(one)?;
        if gpu.capability() < arch.capability() {
            let message = format!("code for `{one}` can't be made from PTX for `{name}`");
            return Err(Code::BadFlag.error(message));
        }
        if one.starts_with("compute_") {
            target.keeps_ptx = true;
        } else if !target.gpus.contains(&gpu) {
            target.gpus.push(gpu);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_for_one_ptx_are_joined() {
        let gencodes = [
            "arch=compute_80,code=sm_86",
            "arch=compute_80,code=[compute_80,sm_80]",
            "code=\"sm_90a\",arch=compute_90a",
        ];
        let targets = Targets {
            gencodes: gencodes.map(str::to_owned).to_vec(),
            ..Targets::default()
        };
        let target = |arch, keeps_ptx, gpus: &[Arch]| Target {
            arch,
            keeps_ptx,
            gpus: gpus.to_vec(),
        };
        let expected = [
            target(Arch::Sm80, true, &[Arch::Sm86, Arch::Sm80]),
            target(Arch::Sm90a, false, &[Arch::Sm90a]),
        ];
        assert_eq!(targets.resolve().unwrap(), expected);
    }
}
