//! Checks a launch as a GPU's driver would, and gathers what all of its blocks share.

use std::sync::atomic::{AtomicU32, AtomicUsize};

use kpipe_core::arch::Limits;

use crate::fault::{Code, Failure, Place};

use crate::memory::{Globals, MAX_STACK_BYTES, Segment, Stack, address};
use crate::observe::Origin;
use crate::program::{Kernel, Program};
use crate::{Launch, LaunchShape};

const MAX_PARAM_BYTES: u64 = 32_764;

/// A launch that has been found valid.
pub struct Prepared<'a> {
    pub request: &'a Launch<'a>,
    pub program: &'a Program,
    pub globals: &'a Globals,
    pub shape: LaunchShape,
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
        check_shape(syntax, &request.shape).map_err(invalid)?;
        let param_words = pack_params(syntax, &kernel.params, request.params).map_err(invalid)?;
        let shared = shared_layout(kernel, request.shape.dynamic_shared).map_err(invalid)?;

        let mut stack = Stack::default();
        stack.push_frame(kernel.function, &program.functions[kernel.function], 0);
        if stack.overflows() {
            return Err(invalid(format!(
                "needs more than the {MAX_STACK_BYTES} bytes of local memory a thread has"
            )));
        }
        Ok(Self {
            request,
            program,
            globals,
            shape: request.shape,
            kernel,
            shared,
            param_words,
            stack,
            printed: AtomicUsize::new(0),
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

fn check_shape(kernel: &kpipe_ptx::Function, shape: &LaunchShape) -> Result<(), String> {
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
    match kernel.reqntid {
        Some(required) if required != block => {
            Err(format!("requires a block of {required:?}, not {block:?}"))
        }
        _ => Ok(()),
    }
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
