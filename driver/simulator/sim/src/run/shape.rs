//! The limits on a launch's grid, clusters and blocks. A problem is worded to follow the kernel's name.

use kpipe_core::arch::Limits;

use super::volume;
use crate::LaunchShape;
use crate::program::{Kernel, Program};

/// The cluster that the launch or the kernel asks for.
pub fn cluster_shape(
    program: &Program,
    kernel: &Kernel,
    asked: Option<[u32; 3]>,
) -> Result<Option<[u32; 3]>, String> {
    let required = program.syntax.functions[kernel.function].reqnctapercluster;
    let cluster = match (asked, required) {
        (Some(asked), Some(required)) if asked != required => {
            return Err(format!("requires a cluster of {required:?}, not {asked:?}"));
        }
        (Some(cluster), _) | (_, Some(cluster)) => cluster,
        _ if kernel.clusters.explicitcluster => {
            return Err("must be launched with a cluster's shape".to_owned());
        }
        _ => return Ok(None),
    };
    let most = program.target.limits().cluster_blocks;
    let limit = kernel.clusters.maxclusterrank.unwrap_or(most).min(most);
    match volume(cluster) {
        1 => Ok(Some(cluster)),
        _ if most == 0 => Err(format!(
            "is built for sm_{}, which has no clusters",
            program.target.0
        )),
        blocks if blocks == 0 || blocks > limit.into() => Err(format!(
            "has {blocks} blocks in a cluster, but allows from 1 to {limit}"
        )),
        _ => Ok(Some(cluster)),
    }
}

pub fn check_shape(
    kernel: &kpipe_ptx::Function,
    shape: &LaunchShape,
    cluster: Option<[u32; 3]>,
) -> Result<(), String> {
    let LaunchShape { grid, block, .. } = *shape;
    for (what, extents, limits) in [
        ("grid", grid, Limits::GRID),
        ("block", block, Limits::BLOCK),
    ] {
        if extents
            .iter()
            .zip(limits)
            .any(|(extent, limit)| !(1..=limit).contains(extent))
        {
            return Err(format!(
                "has a {what} of {extents:?}; each extent must be from 1 up to {limits:?}"
            ));
        }
    }
    let (threads, limit) = (
        volume(block),
        kernel
            .maxntid
            .map_or(Limits::BLOCK_THREADS.into(), volume)
            .min(Limits::BLOCK_THREADS.into()),
    );
    if threads > limit {
        return Err(format!(
            "has {threads} threads in a block, but allows at most {limit}"
        ));
    }
    if let Some(cluster) = cluster
        && (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis]))
    {
        return Err(format!(
            "has a grid of {grid:?}, which is not whole clusters of {cluster:?}"
        ));
    }
    match kernel.reqntid {
        Some(required) if required != block => {
            Err(format!("requires a block of {required:?}, not {block:?}"))
        }
        _ => Ok(()),
    }
}
