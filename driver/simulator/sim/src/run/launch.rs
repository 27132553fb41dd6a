//! Checks a launch as a GPU's driver would, and gathers what all of its blocks share.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::LaunchShape;
use crate::fault::{Fault, code};
use crate::memory::address::MAX_SHARED_BYTES;
use crate::memory::{Globals, MAX_STACK_BYTES, Segment, Stack, address};
use crate::observe::Origin;
use crate::program::Program;

const MAX_PARAM_BYTES: u64 = 32_764;
const MAX_THREADS: u64 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

pub struct Launch<'a> {
    pub program: &'a Program,
    pub globals: &'a Globals,
    pub shape: LaunchShape,
    pub kernel: usize,
    /// The kernel, and every function that it may call.
    pub reachable: BTreeSet<usize>,
    pub shared: Segment,
    pub params: Segment,
    pub param_words: Vec<AtomicU32>,
    /// What every thread starts with.
    pub stack: Stack<'a>,
    /// Bytes of `printf` output so far.
    pub printed: AtomicUsize,
}

impl<'a> Launch<'a> {
    pub fn new(
        program: &'a Program,
        globals: &'a Globals,
        entry: &str,
        shape: LaunchShape,
        arguments: &[Vec<u8>],
    ) -> Result<Self, Fault> {
        let invalid = |problem: String| {
            Fault::new(code::INVALID_LAUNCH, format!("kernel `{entry}` {problem}"))
        };
        let mut functions = program.syntax.functions.iter().enumerate();
        let (kernel, syntax) = functions
            .find(|(_, function)| {
                function.is_entry && function.body.is_some() && function.name == entry
            })
            .ok_or_else(|| invalid("is not in this module".to_owned()))?;
        check_shape(syntax, &shape).map_err(invalid)?;
        let (params, param_words) = pack_params(syntax, arguments).map_err(invalid)?;

        let reachable = reachable(program, kernel);
        if let Some(refusal) = reachable
            .iter()
            .find_map(|&index| program.functions[index].refusal.as_ref())
        {
            return Err(refusal.clone());
        }
        let shared = shared_layout(program, &reachable, shape.dynamic_shared);
        if shared.bytes() > MAX_SHARED_BYTES {
            let bytes = shared.bytes();
            return Err(invalid(format!(
                "needs {bytes} bytes of shared memory; the limit is {MAX_SHARED_BYTES}"
            )));
        }
        let mut stack = Stack::default();
        stack.push_frame(kernel, 0, 0);
        for variable in &program.functions[kernel].frame {
            stack.push_local(&variable.name, variable.size);
        }
        if stack.overflows() {
            return Err(invalid(format!(
                "needs more than the {MAX_STACK_BYTES} bytes of local memory a thread has"
            )));
        }
        let printed = AtomicUsize::new(0);
        Ok(Self {
            program,
            globals,
            shape,
            kernel,
            reachable,
            shared,
            params,
            param_words,
            stack,
            printed,
        })
    }

    /// A fault of one thread. Blocks and threads are numbered with x varying fastest.
    pub fn fault(
        &self,
        code: &'static str,
        block: u64,
        thread: u64,
        at: Origin,
        message: &str,
    ) -> Fault {
        let kernel = &self.program.syntax.functions[self.kernel].name;
        let (block, thread) = (self.block_name(block), self.thread_name(thread));
        let message = format!("kernel `{kernel}`, block {block}, thread {thread}: {message}");
        Fault {
            site: Some(self.program.site(at)),
            ..Fault::new(code, message)
        }
    }

    pub fn block_name(&self, block: u64) -> String {
        let [x, y, z] = coordinates(block, self.shape.grid);
        format!("({x}, {y}, {z})")
    }

    pub fn thread_name(&self, thread: u64) -> String {
        let [x, y, z] = coordinates(thread, self.shape.block);
        format!("({x}, {y}, {z})")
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
    for (what, extents, limits) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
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
        kernel.maxntid.map_or(MAX_THREADS, volume).min(MAX_THREADS),
    );
    if threads > limit {
        return Err(format!(
            "has {threads} threads in a block, but allows at most {limit}"
        ));
    }
    if kernel
        .reqnctapercluster
        .is_some_and(|cluster| volume(cluster) > 1)
    {
        return Err("needs clusters of blocks, which the simulator does not have".to_owned());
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
    arguments: &[Vec<u8>],
) -> Result<(Segment, Vec<AtomicU32>), String> {
    if arguments.len() != kernel.params.len() {
        return Err(format!(
            "has {} parameters, but was given {}",
            kernel.params.len(),
            arguments.len()
        ));
    }
    let mut segment = Segment::default();
    for (index, (param, argument)) in kernel.params.iter().zip(arguments).enumerate() {
        if argument.len() as u64 != param.size {
            return Err(format!(
                "takes {} bytes for `{}`, but was given {}",
                param.size,
                param.name,
                argument.len()
            ));
        }
        segment.add(
            format!("parameter `{}`", param.name),
            address::kernel_param(index),
            param.size,
        );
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
    Ok((segment, words))
}

fn reachable(program: &Program, kernel: usize) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![kernel]);
    while let Some(index) = pending.pop() {
        if found.insert(index) {
            let uses = &program.functions[index].uses;
            pending.extend(&uses.callees);
            if uses.calls_indirectly {
                pending.extend(
                    program
                        .address_taken
                        .iter()
                        .filter(|&&f| !program.syntax.functions[f].is_entry),
                );
            }
        }
    }
    found
}

/// A variable's name without the function that compilers put before it.
fn source_name(symbol: &str) -> String {
    let demangled = cpp_demangle::Symbol::new(symbol)
        .ok()
        .and_then(|symbol| symbol.demangle().ok());
    let name = demangled
        .as_deref()
        .filter(|_| symbol.starts_with("_Z"))
        .unwrap_or(symbol);
    let name = name
        .rsplit_once("::")
        .or_else(|| name.split_once("_$_"))
        .map_or(name, |(_, last)| last);
    name.to_owned()
}

fn shared_layout(program: &Program, reachable: &BTreeSet<usize>, dynamic_bytes: u32) -> Segment {
    let mut segment = Segment::default();
    segment.add(
        "dynamic shared memory".to_owned(),
        address::dynamic_shared(),
        dynamic_bytes.into(),
    );
    let used: BTreeSet<_> = reachable
        .iter()
        .flat_map(|&index| &program.functions[index].uses.shared)
        .collect();
    for (start, size, name) in used
        .into_iter()
        .filter(|(start, ..)| *start != address::dynamic_shared())
    {
        segment.add(
            format!("shared variable `{}`", source_name(name)),
            *start,
            *size,
        );
    }
    segment
}
