//! Checks the sizes of a launch, each with the specification's error.

use kpipe_formats::arch::Limits;
use kpipe_formats::plan::Shape;
use opencl_sys::*;

use super::Kernel;
use crate::{Result, require};

/// The lists are equally long, and no global size is zero.
pub fn check(
    kernel: &Kernel,
    global: &[usize],
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
) -> Result<Shape> {
    let mut ends = global.iter().zip(offset.iter().flatten());
    require(
        ends.all(|(size, offset)| size.checked_add(*offset).is_some()),
        CL_INVALID_GLOBAL_OFFSET,
    )?;

    let padded = |sizes: &[usize]| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
    let required = kernel.entry.signature.required_block;
    let required = required.map(|sizes| sizes.map(|size| size as usize));
    let all = padded(global);
    if let Some(group) = local.as_deref().map(padded).or(required) {
        let items = group.into_iter().fold(1, usize::saturating_mul);
        let divides = (0..3).all(|axis| all[axis].is_multiple_of(group[axis]));
        let suits = (1..=kernel.most_items()?).contains(&items)
            && required.is_none_or(|required| required == group)
            && (divides || !kernel.entry.facts.is_uniform);
        require(suits, CL_INVALID_WORK_GROUP_SIZE)?;
        let fits = (0..3).all(|axis| group[axis] <= Limits::BLOCK[axis] as usize);
        require(fits, CL_INVALID_WORK_ITEM_SIZE)?;
        let is_countable = (0..3).all(|axis| all[axis].div_ceil(group[axis]) <= u32::MAX as usize);
        require(is_countable, CL_INVALID_GLOBAL_WORK_SIZE)?;
    }
    let wide = |sizes: &[usize]| sizes.iter().map(|&size| size as u64).collect();
    Ok(Shape::Range {
        global: wide(global),
        local: local.map(|sizes| sizes.into_iter().map(|size| size as u32).collect()),
        offset: offset.as_deref().map(wide),
    })
}
