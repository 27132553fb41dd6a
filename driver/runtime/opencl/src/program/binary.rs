//! A program's binary: a header, a checksum, and then its contents as MessagePack.
//!
//! An executable's has each kernel's IR, and the code of those that have been built.

use std::sync::Arc;

use kpipe_build::Outline;
use kpipe_formats::arch::Reach;
use kpipe_formats::unit::Unit;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::recipe::{CompiledObject, Recipe};
use super::{Contents, Executable};
use crate::context::Context;
use crate::device::DEVICE;

/// No other release reads it. A host then builds from its source, as for any new driver.
const HEADER: &str = concat!("kpipe ", env!("CARGO_PKG_VERSION"), " OpenCL program\n");

#[derive(Serialize, Deserialize)]
enum Stored {
    Object(CompiledObject),
    Library(Vec<CompiledObject>),
    Executable(Box<(Recipe, Outline)>, Vec<Option<StoredUnit>>),
}

#[derive(Serialize, Deserialize)]
struct StoredUnit {
    unit: Unit,
    ptx: Option<String>,
    cubin: Option<ByteBuf>,
}

/// Empty if there are no contents.
pub(super) fn write(contents: &Contents) -> Vec<u8> {
    let stored = match contents.clone() {
        Contents::Nothing => return Vec::new(),
        Contents::Object(object) => Stored::Object(object),
        Contents::Library(objects) => Stored::Library(objects),
        Contents::Executable(executable) => {
            let units = executable.parts.iter().map(|part| {
                let mut unit = part.built.get()?.clone().ok()?;
                Some(StoredUnit {
                    ptx: unit.code.ptx.take(),
                    cubin: unit.code.cubin.take().map(ByteBuf::from),
                    unit,
                })
            });
            let plan = (executable.recipe.clone(), executable.outline.clone());
            Stored::Executable(plan.into(), units.collect())
        }
    };
    let body = rmp_serde::to_vec_named(&stored).unwrap_or_default();
    [HEADER.as_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
}

/// `None` if it is damaged, or for another release or a later GPU.
pub(super) fn read(binary: &[u8], context: &Context) -> Option<Contents> {
    let (checksum, body) = binary
        .strip_prefix(HEADER.as_bytes())?
        .split_first_chunk()?;
    if blake3::hash(body).as_bytes() != checksum {
        return None;
    }
    let ((recipe, outline), units) = match rmp_serde::from_slice(body).ok()? {
        Stored::Object(object) => return Some(Contents::Object(object)),
        Stored::Library(objects) => return Some(Contents::Library(objects)),
        Stored::Executable(plan, units) => (*plan, units),
    };
    let (own, device) = (recipe.arch, DEVICE.arch);
    if own != device && (own.reach() != Reach::Forward || own.capability() > device.capability()) {
        return None;
    }
    let executable = Executable::new(recipe, outline, context);
    for (part, stored) in executable.parts.iter().zip(units) {
        if let Some(StoredUnit {
            mut unit,
            ptx,
            cubin,
        }) = stored
        {
            unit.code.ptx = ptx;
            unit.code.cubin = cubin.map(ByteBuf::into_vec);
            let _ = part.built.set(Ok(unit));
        }
    }
    Some(Contents::Executable(Arc::new(executable)))
}
