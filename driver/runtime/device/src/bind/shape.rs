//! Turns a launch's sizes into a grid that its kernel and architecture can take.

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::plan::{Launch, Shape};
use kpipe_formats::unit::Kernel;

use crate::device::Geometry;

const MAX_THREADS: u32 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// The work-group size to aim for where a launch leaves it open.
const PREFERRED_THREADS: u32 = 256;
const AXES: [char; 3] = ['x', 'y', 'z'];

#[derive(Debug)]
pub(crate) struct Resolved {
    pub geometry: Geometry,
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    /// Set where the simulator can run the launch but a GPU could not.
    pub warning: Option<Diagnostic>,
}

pub(super) fn resolve(
    launch: &Launch,
    kernel: &Kernel,
    arch: Arch,
    dynamic_shared: u64,
) -> Result<Resolved, Diagnostic> {
    let about = |problem: String| format!("kernel `{}` is launched with {problem}", launch.kernel);
    let refuse =
        |code, problem| Diagnostic::error(code, about(problem)).at(launch.location.clone());

    let (grid, block) =
        grid_and_block(&launch.shape, kernel).map_err(|problem| refuse("launch-shape", problem))?;
    let dynamic_shared = check_shared(kernel, arch, dynamic_shared)
        .map_err(|problem| refuse("shared-limit", problem))?;
    let (work_dim, global_offset) = match &launch.shape {
        Shape::Grid { grid, block } => (grid.len().max(block.len()), [0; 3]),
        Shape::Range { global, offset, .. } => {
            (global.len(), pad(offset.as_deref().unwrap_or_default(), 0))
        }
    };
    let (threads, room) = (
        block.iter().product::<u32>(),
        threads_that_registers_allow(kernel),
    );
    let warning = (threads > room).then(|| {
        let problem = format!("{threads} threads a block, but a GPU has registers for only {room} of them");
        Diagnostic::warning("register-limit", about(problem)).at(launch.location.clone()).help(
            "use a smaller block, or declare its size with `__launch_bounds__` or `reqd_work_group_size`",
        )
    });
    let geometry = Geometry {
        grid,
        block,
        dynamic_shared,
    };
    Ok(Resolved {
        geometry,
        work_dim: work_dim as u32,
        global_offset,
        warning,
    })
}

fn grid_and_block(shape: &Shape, kernel: &Kernel) -> Result<([u32; 3], [u32; 3]), String> {
    match shape {
        Shape::Grid { grid, block } => {
            let block = check_block(&written("block", block), pad(block, 1), kernel)?;
            Ok((
                check_grid(&written("grid", grid), pad(grid, 1).map(u64::from))?,
                block,
            ))
        }
        Shape::Range { global, local, .. } => {
            let range = written("global", global);
            let global = pad(global, 1);
            let (group, block) = match (local, kernel.signature.required_block) {
                (Some(local), _) => (written("local", local), pad(local, 1)),
                (None, Some(required)) => (
                    format!("its required work-group size {required:?}"),
                    required,
                ),
                (None, None) => {
                    let block = fitting_block(global, kernel);
                    (format!("work-groups of {block:?}"), block)
                }
            };
            check_block(&group, block, kernel)?;
            if (0..3).any(|axis| global[axis] % u64::from(block[axis]) != 0) {
                return Err(format!("{group}, which does not divide {range}"));
            }
            let grid = [0, 1, 2].map(|axis| global[axis] / u64::from(block[axis]));
            Ok((check_grid(&format!("{range} and {group}"), grid)?, block))
        }
    }
}

fn check_block(written: &str, block: [u32; 3], kernel: &Kernel) -> Result<[u32; 3], String> {
    if block.contains(&0) {
        return Err(format!("{written}, but every size must be at least 1"));
    }
    if let Some(axis) = (0..3).find(|&axis| block[axis] > MAX_BLOCK[axis]) {
        return Err(format!(
            "{written}, but a block has at most {} threads in {}",
            MAX_BLOCK[axis], AXES[axis]
        ));
    }
    let threads: u32 = block.iter().product();
    if threads > MAX_THREADS {
        return Err(format!(
            "{written}, which is {threads} threads, but a block has at most {MAX_THREADS}"
        ));
    }
    match (
        kernel.signature.required_block,
        kernel.signature.max_threads,
    ) {
        (Some(required), _) if required != block => Err(format!(
            "{written}, but it requires a work-group size of {required:?}"
        )),
        (_, Some(most)) if threads > most => Err(format!(
            "{written}, but its launch bounds allow at most {most} threads a block"
        )),
        _ => Ok(block),
    }
}

fn check_grid(written: &str, grid: [u64; 3]) -> Result<[u32; 3], String> {
    if grid.contains(&0) {
        return Err(format!("{written}, but every size must be at least 1"));
    }
    match (0..3).find(|&axis| grid[axis] > MAX_GRID[axis].into()) {
        Some(axis) => Err(format!(
            "{written}, but a grid has at most {} blocks in {}",
            MAX_GRID[axis], AXES[axis]
        )),
        None => Ok(grid.map(|blocks| blocks as u32)),
    }
}

/// The block that divides the range and comes nearest the preferred size from below, widest in x.
/// It is larger only where the grid would otherwise pass its limits.
fn fitting_block(global: [u64; 3], kernel: &Kernel) -> [u32; 3] {
    let most = threads_that_registers_allow(kernel)
        .min(kernel.signature.max_threads.unwrap_or(MAX_THREADS));
    let sizes = |axis: usize, room: u32| {
        (1..=room.min(MAX_BLOCK[axis])).filter(move |&size| {
            let size = u64::from(size);
            global[axis].is_multiple_of(size) && global[axis] / size <= MAX_GRID[axis].into()
        })
    };
    sizes(0, most)
        .flat_map(|x| {
            sizes(1, most / x).flat_map(move |y| sizes(2, most / (x * y)).map(move |z| [x, y, z]))
        })
        .max_by_key(|&block| {
            let threads: u32 = block.iter().product();
            (
                threads <= PREFERRED_THREADS,
                MAX_THREADS - threads.abs_diff(PREFERRED_THREADS),
                block,
            )
        })
        .unwrap_or([1; 3])
}

/// A multiprocessor has four files of 16,384 registers, and gives a warp's threads eight at a time.
fn threads_that_registers_allow(kernel: &Kernel) -> u32 {
    let registers = kernel
        .resources
        .map_or(0, |resources| resources.registers)
        .clamp(1, 255);
    let warps_in_a_file = 16384 / (registers.next_multiple_of(8) * 32);
    (warps_in_a_file * 4 * 32).min(MAX_THREADS)
}

fn check_shared(kernel: &Kernel, arch: Arch, dynamic: u64) -> Result<u32, String> {
    let fixed = kernel
        .resources
        .map_or(0, |resources| resources.shared_bytes);
    let limit = shared_limit(arch);
    if dynamic + u64::from(fixed) <= limit.into() {
        return Ok(dynamic as u32);
    }
    let besides = if fixed > 0 {
        format!(" besides the {fixed} that it declares")
    } else {
        String::new()
    };
    Err(format!(
        "{dynamic} bytes of shared (local) memory{besides}, but a block on {arch} has at most {limit}"
    ))
}

/// Bytes of shared memory that one block may opt in to.
fn shared_limit(arch: Arch) -> u32 {
    let kib = match arch.capability() {
        75 => 64,
        80 | 87 => 163,
        90..120 => 227,
        _ => 99,
    };
    kib * 1024
}

fn pad<T: Copy>(sizes: &[T], filler: T) -> [T; 3] {
    [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(filler))
}

fn written<T: std::fmt::Debug>(key: &str, sizes: &[T]) -> String {
    match sizes {
        [size] => format!("`{key} = {size:?}`"),
        _ => format!("`{key} = {sizes:?}`"),
    }
}
