//! Chooses which of a unit's files the driver gets, and in what form.

use std::borrow::Cow;
use std::path::Path;

use kpipe_formats::arch::{Arch, PtxVersion, Reach};
use kpipe_formats::code::Code;
use kpipe_formats::source::Language;
use kpipe_formats::unit::Unit;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use super::driver::{Context, Module};
use super::{Gpu, remedy};
use crate::device::{Fault, Form};

/// Tries the cubin if this GPU can run it, then the PTX, which a driver older than ptxas may still take.
pub fn load(context: &Context, gpu: &Gpu, unit: &Unit) -> Result<(Module, Form), Fault> {
    let mut fault = Fault::not_built(unit);
    let mut refused = |form: Form, (error, log): (super::driver::Error, String)| {
        let (arch, form) = (unit.arch, form.name());
        fault.code = Code::LoadFailed.name().to_owned();
        fault.message = format!("the driver refused its {arch} {form}: {error}");
        fault.help = remedy(error);
        let lines = log.lines().filter(|line| !line.is_empty());
        fault
            .notes
            .extend(lines.map(|line| format!("driver log: {line}")));
    };
    if let Some(cubin) = &unit.code.cubin
        && runs_machine_code(gpu.capability, unit.arch)
        && is_whole_elf(cubin)
    {
        match context.load(cubin, None) {
            Ok(module) => return Ok((module, Form::Cubin)),
            Err(refusal) => refused(Form::Cubin, refusal),
        }
    }
    if let Some(ptx) = &unit.code.ptx {
        let (major, minor) = gpu.card.driver.release();
        let newest = PtxVersion::newest_of_cuda(major as u8, minor as u8);
        let ptx = readable(unit, ptx, newest);
        match context.load(ptx.as_bytes(), register_cap(unit)) {
            Ok(module) => return Ok((module, Form::Ptx)),
            Err(refusal) => refused(Form::Ptx, refusal),
        }
        if let Cow::Owned(_) = ptx {
            fault.help = Some(format!(
                "the driver reads PTX up to {newest}: update it, or build with KPIPE_PTX_VERSION={newest}"
            ));
        }
    }
    Err(fault)
}

/// A cubin for X.y also runs on X.z, where z is greater.
fn runs_machine_code(capability: u32, arch: Arch) -> bool {
    let built_for = arch.capability();
    match arch.reach() {
        Reach::Exact => built_for == capability,
        Reach::Forward | Reach::Family => {
            built_for <= capability && built_for / 10 == capability / 10
        }
    }
}

/// kpipe's PTX declares the newest version that ptxas knows, whatever it uses, and a driver refuses a
/// version that it doesn't know. Under the driver's own, it refuses only the instructions that it lacks.
/// Ready PTX says what its author meant, and is left alone.
fn readable<'p>(unit: &Unit, ptx: &'p str, newest: PtxVersion) -> Cow<'p, str> {
    let is_ready = Language::of_path(Path::new(&unit.source)) == Some(Language::Ptx);
    if is_ready || unit.arch.first_ptx_version() > newest {
        return ptx.into();
    }
    let Ok(kpipe_ptx::Module { version, .. }) = kpipe_ptx::parse(ptx) else {
        return ptx.into();
    };
    if version <= (newest.major.into(), newest.minor.into()) {
        return ptx.into();
    }
    let declared = format!(".version {}.{}", version.0, version.1);
    ptx.replacen(&declared, &format!(".version {newest}"), 1)
        .into()
}

/// The `--maxrregcount` that ptxas was given, which it notes for each kernel in the cubin. A kernel with
/// launch bounds has a cap of its own.
fn register_cap(unit: &Unit) -> Option<u32> {
    const UNCAPPED: u32 = 255;
    let cubin = ElfFile64::<Endianness>::parse(unit.code.cubin.as_deref()?).ok()?;
    let signatures = unit.kernels.iter().map(|kernel| &kernel.signature);
    signatures
        .filter(|kernel| kernel.max_threads.is_none() && kernel.required_block.is_none())
        .filter_map(|kernel| cubin.section_by_name(&format!(".nv.info.{}", kernel.entry)))
        .filter_map(|section| noted_register_cap(section.data().ok()?))
        .max()
        .filter(|&cap| cap < UNCAPPED)
}

/// Each record is a format, an attribute and 16 bits: its value, or the length of the value that follows.
fn noted_register_cap(mut records: &[u8]) -> Option<u32> {
    const SIZED_FORMAT: u8 = 4;
    const MAXREG_COUNT: u8 = 0x1b;
    loop {
        let (&[format, attribute, low, high], rest) = records.split_first_chunk()?;
        let number = u16::from_le_bytes([low, high]);
        records = match (format, attribute) {
            (SIZED_FORMAT, _) => rest.get(number.into()..)?,
            (_, MAXREG_COUNT) => return Some(number.into()),
            _ => rest,
        };
    }
}

/// The driver is told no length and trusts a cubin's header, so a file cut short must not reach it.
/// ptxas puts the two header tables last.
fn is_whole_elf(cubin: &[u8]) -> bool {
    let Some(header) = cubin
        .get(..64)
        .filter(|header| header.starts_with(b"\x7fELF"))
    else {
        return false;
    };
    let field = |at: usize, size: usize| {
        header[at..at + size]
            .iter()
            .rev()
            .fold(0, |n, &byte| n << 8 | u128::from(byte))
    };
    let table_end =
        |offset_at, sizes_at| field(offset_at, 8) + field(sizes_at, 2) * field(sizes_at + 2, 2);
    table_end(0x20, 0x36).max(table_end(0x28, 0x3a)) <= cubin.len() as u128
}
