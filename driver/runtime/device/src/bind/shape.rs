//! Turns a launch's sizes into a grid that its kernel and architecture can take.

use kpipe_formats::arch::{Arch, Limits};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::launch::LaunchOptions;
use kpipe_formats::plan::{Launch, Shape};
use kpipe_formats::unit::{Kernel, NON_UNIFORM_VARIABLE, PART_VARIABLE};

use super::parts::Range;
use crate::call::Callee;
use crate::device::Geometry;

/// The work-group size to aim for where a launch leaves it open.
const PREFERRED_THREADS: u32 = 256;
const AXES: [char; 3] = ['x', 'y', 'z'];

#[derive(Debug)]
pub(crate) struct Resolved {
    /// Of the first part, if there are several.
    pub geometry: Geometry,
    /// Set where the kernel may run in several launches.
    pub range: Option<Range>,
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    /// Set where the simulator can run the launch but a GPU could not.
    pub warning: Option<Diagnostic>,
}

pub(crate) fn resolve(
    launch: &Launch,
    options: LaunchOptions,
    callee: Callee,
    dynamic_shared: u64,
) -> Result<Resolved, Diagnostic> {
    let (kernel, arch) = (callee.kernel, callee.unit.arch);
    let about = |problem: String| format!("kernel `{}` is launched with {problem}", launch.kernel);
    let refuse = |code: Code, problem| code.error(about(problem)).at(launch.location.clone());

    let (grid, block, range) = grid_and_block(&launch.shape, callee)
        .map_err(|problem| refuse(Code::LaunchShape, problem))?;
    check_cluster(options.cluster, callee, grid)
        .map_err(|problem| refuse(Code::LaunchShape, problem))?;
    if let Some(bytes) = options.stack.filter(|&bytes| bytes > Limits::STACK_BYTES) {
        let problem = format!(
            "`stack = {bytes}`, but a thread has at most {}",
            Limits::STACK_BYTES
        );
        return Err(refuse(Code::StackLimit, problem));
    }
    let dynamic_shared = check_shared(kernel, arch, dynamic_shared)
        .map_err(|problem| refuse(Code::SharedLimit, problem))?;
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
        Code::RegisterLimit.warning(about(problem)).at(launch.location.clone()).help(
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
        range,
        work_dim: work_dim as u32,
        global_offset,
        warning,
    })
}

type Divided = ([u32; 3], [u32; 3], Option<Range>);

fn grid_and_block(shape: &Shape, Callee { unit, kernel, .. }: Callee) -> Result<Divided, String> {
    let lists = |symbol| unit.variables.iter().any(|listed| listed.symbol == symbol);
    match shape {
        Shape::Grid { grid, block } => {
            let block = check_block(&written("block", block), pad(block, 1), kernel)?;
            Ok((
                check_grid(&written("grid", grid), pad(grid, 1).map(u64::from))?,
                block,
                None,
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
            let is_uneven = (0..3).any(|axis| global[axis] % u64::from(block[axis]) != 0);
            if is_uneven && !lists(NON_UNIFORM_VARIABLE) {
                return Err(format!("{group}, which does not divide {range}"));
            }
            let grid = [0, 1, 2].map(|axis| global[axis].div_ceil(block[axis].into()));
            let whole = Range {
                global,
                local: block,
            };
            let is_countable = grid.iter().all(|&groups| groups <= u32::MAX.into());
            match whole.parts().next() {
                Some(first) if lists(PART_VARIABLE) && is_countable => {
                    Ok((first.grid(), first.block(), Some(whole)))
                }
                _ => {
                    let grid = check_grid(&format!("{range} and {group}"), grid)?;
                    Ok((grid, block, None))
                }
            }
        }
    }
}

fn check_block(written: &str, block: [u32; 3], kernel: &Kernel) -> Result<[u32; 3], String> {
    if block.contains(&0) {
        return Err(format!("{written}, but every size must be at least 1"));
    }
    if let Some(axis) = (0..3).find(|&axis| block[axis] > Limits::BLOCK[axis]) {
        return Err(format!(
            "{written}, but a block has at most {} threads in {}",
            Limits::BLOCK[axis],
            AXES[axis]
        ));
    }
    let threads: u32 = block.iter().product();
    if threads > Limits::BLOCK_THREADS {
        return Err(format!(
            "{written}, which is {threads} threads, but a block has at most {}",
            Limits::BLOCK_THREADS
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
    match (0..3).find(|&axis| grid[axis] > Limits::GRID[axis].into()) {
        Some(axis) => Err(format!(
            "{written}, but a grid has at most {} blocks in {}",
            Limits::GRID[axis],
            AXES[axis]
        )),
        None => Ok(grid.map(|blocks| blocks as u32)),
    }
}

/// The block that divides the range and comes nearest the preferred size from below, widest in x.
/// It is larger only where the grid would otherwise pass its limits.
fn fitting_block(global: [u64; 3], kernel: &Kernel) -> [u32; 3] {
    let most = threads_that_registers_allow(kernel).min(
        kernel
            .signature
            .max_threads
            .unwrap_or(Limits::BLOCK_THREADS),
    );
    let sizes = |axis: usize, room: u32| {
        (1..=room.min(Limits::BLOCK[axis])).filter(move |&size| {
            let size = u64::from(size);
            global[axis].is_multiple_of(size) && global[axis] / size <= Limits::GRID[axis].into()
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
                Limits::BLOCK_THREADS - threads.abs_diff(PREFERRED_THREADS),
                block,
            )
        })
        .unwrap_or([1; 3])
}

fn check_cluster(given: Option<[u32; 3]>, callee: Callee, grid: [u32; 3]) -> Result<(), String> {
    let (cluster, whose) = match (given, callee.declared.cluster) {
        (Some(given), Some(declared)) if given != declared => {
            return Err(format!(
                "`cluster = {given:?}`, but it declares clusters of {declared:?}"
            ));
        }
        (Some(given), _) => (given, format!("`cluster = {given:?}`")),
        (None, Some(declared)) => (
            declared,
            format!("the clusters of {declared:?} that it declares"),
        ),
        (None, None) => return Ok(()),
    };
    let arch = callee.unit.arch;
    let most = arch.limits().cluster_blocks;
    if most == 0 {
        return Err(format!(
            "{whose}, but {arch} has no clusters: they begin with sm_90"
        ));
    }
    if !(1..=most).contains(&cluster.into_iter().fold(1, u32::saturating_mul)) {
        return Err(format!(
            "{whose}, but a cluster has from 1 to {most} blocks"
        ));
    }
    if (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis])) {
        return Err(format!(
            "a grid of {grid:?}, which is no multiple of {whose}"
        ));
    }
    Ok(())
}

/// The largest block that a GPU has registers for, as far as the kernel's resources are known.
pub fn threads_that_registers_allow(kernel: &Kernel) -> u32 {
    const WARP: u32 = 32;
    let registers = kernel.resources.map_or(0, |resources| resources.registers);
    let of_a_warp = (registers.clamp(1, 255) * WARP).next_multiple_of(Limits::REGISTER_SET);
    let warps = Limits::SCHEDULER_REGISTERS / of_a_warp * Limits::SCHEDULERS;
    (warps * WARP).min(Limits::BLOCK_THREADS)
}

fn check_shared(kernel: &Kernel, arch: Arch, dynamic: u64) -> Result<u32, String> {
    let fixed = kernel
        .resources
        .map_or(0, |resources| resources.shared_bytes);
    let limit = arch.limits().block_shared_bytes;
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

fn pad<T: Copy>(sizes: &[T], filler: T) -> [T; 3] {
    [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(filler))
}

fn written<T: std::fmt::Debug>(key: &str, sizes: &[T]) -> String {
    match sizes {
        [size] => format!("`{key} = {size:?}`"),
        _ => format!("`{key} = {sizes:?}`"),
    }
}
