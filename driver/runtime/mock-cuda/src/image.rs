//! Decides whether a device can load a module's image.

use std::fs;

use crate::status::Status;
use crate::{BUILT_FOLDER, setting};

pub const ELF_MAGIC: &[u8] = b"\x7fELF";
pub const ELF_HEADER_BYTES: usize = 64;

/// A status, and the text for the error log.
pub type Refusal = (Status, String);

/// A cubin's length, which a driver learns from its header: its two tables come last.
pub fn elf_length(header: &[u8]) -> usize {
    let field = |at: usize, size: usize| {
        header[at..at + size]
            .iter()
            .rev()
            .fold(0, |n, &b| n << 8 | usize::from(b))
    };
    (field(0x20, 8) + field(0x36, 2) * field(0x38, 2))
        .max(field(0x28, 8) + field(0x3a, 2) * field(0x3c, 2))
}

/// The PTX to run for an image, as text and parsed.
pub fn accept(
    image: &[u8],
    capability: u32,
    version: u32,
) -> Result<(String, kpipe_ptx::Module), Refusal> {
    let is_cubin = image.starts_with(ELF_MAGIC);
    let text = if is_cubin {
        check_cubin(image, capability, version)?;
        ptx_beside(image).ok_or((
            Status::InvalidImage,
            format!("the cubin is not in ${BUILT_FOLDER}"),
        ))?
    } else {
        String::from_utf8_lossy(image).into_owned()
    };
    let module =
        kpipe_ptx::parse(&text).map_err(|error| (Status::InvalidPtx, error.to_string()))?;
    if !is_cubin {
        check_ptx(&module, capability, version)?;
    }
    Ok((text, module))
}

/// Machine code runs on later members of its own major version.
fn check_cubin(cubin: &[u8], capability: u32, version: u32) -> Result<(), Refusal> {
    // CUDA 13 began ABI version 8, which moved the architecture to the flags' second byte.
    let is_new_abi = cubin[8] >= 8;
    let built_for = u32::from(cubin[0x30 + usize::from(is_new_abi)]);
    if is_new_abi && version < 13000 {
        return Err((Status::InvalidImage, String::new()));
    }
    if built_for / 10 != capability / 10 || built_for > capability {
        return Err((Status::NoBinaryForGpu, String::new()));
    }
    Ok(())
}

fn check_ptx(module: &kpipe_ptx::Module, capability: u32, version: u32) -> Result<(), Refusal> {
    // PTX 8.0 came with CUDA 12.0, and so on, but CUDA 12.6 brought no new version.
    let (cuda_major, cuda_minor) = (version / 1000, version % 1000 / 10);
    let lag = u32::from(cuda_major == 12 && cuda_minor >= 6);
    let (major, minor) = module.version;
    if (major + 4, minor + lag) > (cuda_major, cuda_minor) {
        return Err((
            Status::UnsupportedPtxVersion,
            format!("unsupported .version {major}.{minor}"),
        ));
    }
    let target = module
        .target
        .iter()
        .find_map(|word| word.strip_prefix("sm_"))
        .unwrap_or_default();
    let runs = target
        .trim_end_matches(['a', 'f'])
        .parse()
        .is_ok_and(|built_for: u32| match target.chars().last() {
            Some('a') => built_for == capability,
            Some('f') => built_for <= capability && built_for / 10 == capability / 10,
            _ => built_for <= capability,
        });
    if runs {
        Ok(())
    } else {
        Err((
            Status::InvalidPtx,
            format!("sm_{target} can't run on sm_{capability}"),
        ))
    }
}

fn ptx_beside(cubin: &[u8]) -> Option<String> {
    let folder = glob::Pattern::escape(&setting::<String>(BUILT_FOLDER)?);
    let mut cubins = glob::glob(&format!("{folder}/**/*.cubin")).ok()?.flatten();
    let same = cubins.find(|path| fs::read(path).is_ok_and(|bytes| bytes == cubin))?;
    fs::read_to_string(same.with_extension("ptx")).ok()
}
