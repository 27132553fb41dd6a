//! Checks a launch as a GPU's driver would, and gathers what all of its blocks share.

use std::sync::atomic::{AtomicU32, AtomicUsize};

use kpipe_core::arch::Limits;

use super::shape::{check_shape, cluster_shape};
use crate::fault::{Code, Failure, Place};

use crate::memory::{Globals, MAX_STACK_BYTES, Segment, Stack, View, address, zeroed_words};
use crate::observe::Origin;
use crate::program::{Kernel, Program, Scope};
use crate::registers::LANES;
use crate::{Launch, LaunchShape};

const MAX_PARAM_BYTES: u64 = 32_764;

/// A launch that has been found valid.
pub struct Prepared<'a> {
    pub request: &'a Launch<'a>,
    pub program: &'a Program,
    pub globals: &'a Globals,
    pub shape: LaunchShape,
    /// `None` where none was asked for, which makes each block a cluster.
    pub cluster: Option<[u32; 3]>,
    /// How many blocks run together: a cluster's, if they can tell, and otherwise one.
    pub together: u64,
    pub kernel: &'a Kernel,
    pub shared: Segment,
    pub param_words: Vec<AtomicU32>,
    /// What every thread starts with.
    pub stack: Stack<'a>,
    /// Bytes of `printf` output so far.
    pub printed: AtomicUsize,
}

impl<'a> Prepared<'a> {
    pub fn new(
        program: &'a Program,
        globals: &'a Globals,
        request: &'a Launch<'a>,
    ) -> Result<Self, Failure> {
        let invalid = |problem: String| {
            Failure::new(
                Code::InvalidLaunch,
                format!("kernel `{}` {problem}", request.entry),
            )
        };
        let kernel = program.kernel(request.entry)?;
        let syntax = &program.syntax.functions[kernel.function];
        let cluster = cluster_shape(program, kernel, request.cluster).map_err(invalid)?;
        let mut shape = request.shape;
        if kernel.clusters.blocksareclusters {
            let blocks = cluster.unwrap_or([1; 3]);
            shape.grid = std::array::from_fn(|axis| shape.grid[axis].saturating_mul(blocks[axis]));
        }
        check_shape(syntax, &shape, cluster).map_err(invalid)?;
        let param_words = pack_params(syntax, &kernel.params, request.params).map_err(invalid)?;
        let shared = shared_layout(kernel, request.shape.dynamic_shared).map_err(invalid)?;

        let mut stack = Stack::default();
        stack.push_frame(kernel.function, &program.functions[kernel.function], 0);
        if stack.overflows() {
            return Err(invalid(format!(
                "needs more than the {MAX_STACK_BYTES} bytes of local memory a thread has"
            )));
        }
        let together = cluster.filter(|_| program.spans_clusters).map_or(1, volume);
        let prepared = Self {
            request,
            program,
            globals,
            shape,
            cluster,
            together,
            kernel,
            shared,
            param_words,
            stack,
            printed: AtomicUsize::new(0),
        };
        let (blocks, room) = (volume(shape.grid), prepared.resident_blocks());
        if request.cooperative && blocks > room {
            return Err(Failure {
                help: Some(
                    "launch fewer blocks, and let each take several pieces of the work".to_owned(),
                ),
                ..invalid(format!(
                    "has {blocks} blocks in a cooperative launch, but the largest sm_{} GPU holds at most {room} of them at once",
                    program.target.0
                ))
            });
        }
        Ok(prepared)
    }

    /// How many blocks the target's largest GPU holds at once, if their registers allow.
    pub fn resident_blocks(&self) -> u64 {
        let limits = self.program.target.limits();
        let by_warps =
            u64::from(limits.resident_warps) / volume(self.shape.block).div_ceil(LANES as u64);
        let shared = self.shared.bytes() + u64::from(limits.reserved_shared_bytes);
        let by_shared = u64::from(limits.multiprocessor_shared_bytes) / shared.max(1);
        by_warps
            .min(by_shared)
            .clamp(1, limits.resident_blocks.into())
            * u64::from(limits.multiprocessors)
    }

    /// The number of block `rank` among those that run together as `group`.
    pub fn block_number(&self, group: u64, rank: u64) -> u64 {
        let Some(cluster) = self.cluster.filter(|_| self.together > 1) else {
            return group;
        };
        let grid = self.shape.grid;
        let outer = coordinates(
            group,
            std::array::from_fn(|axis| grid[axis] / cluster[axis]),
        );
        let inner = coordinates(rank, cluster);
        let along = |axis: usize| u64::from(outer[axis] * cluster[axis] + inner[axis]);
        (along(2) * u64::from(grid[1]) + along(1)) * u64::from(grid[0]) + along(0)
    }

    /// The narrowest scope that holds two blocks.
    pub fn scope_between(&self, a: u64, b: u64) -> Scope {
        let in_one = |cluster: [u32; 3]| {
            let (a, b) = (
                coordinates(a, self.shape.grid),
                coordinates(b, self.shape.grid),
            );
            (0..3).all(|axis| a[axis] / cluster[axis] == b[axis] / cluster[axis])
        };
        if a == b {
            Scope::Block
        } else if self.cluster.is_some_and(in_one) {
            Scope::Cluster
        } else {
            Scope::Grid
        }
    }

    /// For the blocks that run together, one after another.
    pub fn new_shared_storage(&self) -> Vec<AtomicU32> {
        zeroed_words(self.shared.words() * self.together as usize).collect()
    }

    /// The shared variable, of any block in `storage`, that `generic` is in or near.
    #[inline(always)]
    pub fn nearest_shared<'s>(
        &'s self,
        generic: u64,
        storage: &'s [AtomicU32],
    ) -> Option<View<'s>> {
        if self.together == 1 {
            return self.shared.nearest(generic, storage);
        }
        let rank = Some(address::rank_of(generic)).filter(|&rank| rank < self.together)?;
        let base = rank * address::RANK_STRIDE;
        let view = self.shared.nearest(
            generic - base,
            &storage[rank as usize * self.shared.words()..],
        )?;
        Some(View {
            start: view.start + base,
            ..view
        })
    }

    /// A fault of one thread. Blocks and threads are numbered with x varying fastest.
    pub fn fault(&self, code: Code, block: u64, thread: u64, at: Origin, message: &str) -> Failure {
        Failure {
            kernel: Some(self.request.entry.to_owned()),
            block: Some(coordinates(block, self.shape.grid)),
            thread: Some(coordinates(thread, self.shape.block)),
            site: Some(self.program.site(at)),
            ..Failure::new(code, message)
        }
    }

    pub fn block_name(&self, block: u64) -> Place {
        Place(coordinates(block, self.shape.grid))
    }

    pub fn thread_name(&self, thread: u64) -> Place {
        Place(coordinates(thread, self.shape.block))
    }
}

pub fn volume(extents: [u32; 3]) -> u64 {
    extents.into_iter().fold(1, |volume: u64, extent| {
        volume.saturating_mul(extent.into())
    })
}

/// The x, y and z of element number `index`, where x varies fastest.
pub fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

fn pack_params(
    kernel: &kpipe_ptx::Function,
    segment: &Segment,
    arguments: &[Vec<u8>],
) -> Result<Vec<AtomicU32>, String> {
    if arguments.len() != kernel.params.len() {
        return Err(format!(
            "has {} parameters, but was given {}",
            kernel.params.len(),
            arguments.len()
        ));
    }
    for (param, argument) in kernel.params.iter().zip(arguments) {
        if argument.len() as u64 != param.size {
            return Err(format!(
                "takes {} bytes for `{}`, but was given {}",
                param.size,
                param.name,
                argument.len()
            ));
        }
    }
    if segment.bytes() > MAX_PARAM_BYTES {
        return Err(format!(
            "has {} bytes of parameters; the limit is {MAX_PARAM_BYTES}",
            segment.bytes()
        ));
    }
    let words = segment.new_storage();
    for (index, argument) in arguments.iter().enumerate() {
        if let Some(view) = segment.nearest(address::kernel_param(index), &words) {
            view.write_bytes(0, 0, argument);
        }
    }
    Ok(words)
}

fn shared_layout(kernel: &Kernel, dynamic_bytes: u32) -> Result<Segment, String> {
    let mut segment = kernel.static_shared.clone();
    segment.add(
        "dynamic shared memory".to_owned(),
        kernel.dynamic_shared,
        dynamic_bytes.into(),
    );
    // PTX also runs on GPUs later than its target, so the limit is the largest.
    let (bytes, limit) = (segment.bytes(), Limits::MOST_SHARED_BYTES);
    if bytes > limit.into() {
        return Err(format!(
            "needs {bytes} bytes of shared memory; the limit is {limit}"
        ));
    }
    if kernel.uses_reserved_shared {
        let name = "the shared memory that the system reserves".to_owned();
        segment.add(
            name,
            address::reserved_shared(),
            address::RESERVED_SHARED_BYTES,
        );
    }
    Ok(segment)
}
