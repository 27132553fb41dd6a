//! Launches, and how many blocks of one fit on the device.

use kpipe_core::arch::Limits;
use kpipe_core::code::Code;
use kpipe_exec::journal::Entry;
use kpipe_sim::{Check, LaunchShape};

use super::{Gpu, Handle};
use crate::c::host;
use crate::report;
use crate::status::{Outcome, Status, require, valid};

#[derive(Clone, Debug)]
pub struct Launch {
    pub function: Handle,
    pub shape: LaunchShape,
    pub cluster: Option<[u32; 3]>,
    pub is_cooperative: bool,
    pub params: Vec<Vec<u8>>,
}

impl Launch {
    pub fn new(function: Handle, grid: [u32; 3], block: [u32; 3], shared: usize) -> Self {
        let dynamic_shared = shared.try_into().unwrap_or(u32::MAX);
        Self {
            function,
            shape: LaunchShape {
                grid,
                block,
                dynamic_shared,
            },
            cluster: None,
            is_cooperative: false,
            params: Vec::new(),
        }
    }
}

fn volume(extents: [u32; 3]) -> u64 {
    extents.into_iter().fold(1, |volume: u64, extent| {
        volume.saturating_mul(extent.into())
    })
}

impl Gpu {
    fn cluster_of(&self, launch: &Launch) -> Outcome<Option<[u32; 3]>> {
        let set = self.functions.get(launch.function)?.cluster;
        Ok(launch.cluster.or(Some(set).filter(|it| !it.contains(&0))))
    }

    /// Refuses at once what a driver refuses at once. Programs often ignore that, so it is told as well.
    pub fn check_launch(&self, launch: &Launch) -> Outcome {
        let function = self.functions.get(launch.function)?;
        let LaunchShape {
            grid,
            block,
            dynamic_shared,
        } = launch.shape;
        let fits = |extents: [u32; 3], limits: [u32; 3]| {
            (0..3).all(|axis| (1..=limits[axis]).contains(&extents[axis]))
        };
        let cluster = self.cluster_of(launch)?;
        let most_blocks = self.settings.arch.limits().cluster_blocks.max(1);
        let is_whole = |cluster: [u32; 3]| {
            volume(cluster) <= most_blocks.into()
                && (0..3).all(|axis| cluster[axis] > 0 && grid[axis].is_multiple_of(cluster[axis]))
        };
        let (status, problem) = if !fits(grid, Limits::GRID) {
            (
                Status::INVALID_CONFIGURATION,
                format!("its grid is {grid:?}"),
            )
        } else if !fits(block, Limits::BLOCK) || volume(block) > Limits::BLOCK_THREADS.into() {
            (
                Status::INVALID_CONFIGURATION,
                format!("its block is {block:?}"),
            )
        } else if volume(block) > function.info.max_threads.into() {
            let most = function.info.max_threads;
            (
                Status::INVALID_VALUE,
                format!("its block is {block:?}, and it allows {most} threads"),
            )
        } else if dynamic_shared > function.max_dynamic_shared {
            let most = function.max_dynamic_shared;
            let problem = format!(
                "it asks for {dynamic_shared} bytes of dynamic shared memory, and has opted in to {most}"
            );
            (Status::INVALID_VALUE, problem)
        } else if let Some(cluster) = cluster.filter(|&it| !is_whole(it)) {
            let problem = format!(
                "its cluster is {cluster:?}, which must divide the grid and have at most {most_blocks} blocks"
            );
            (Status::INVALID_CLUSTER_SIZE, problem)
        } else if launch.is_cooperative && volume(grid) > self.resident_blocks(launch)? {
            (
                Status::COOPERATIVE_TOO_LARGE,
                "its cooperative grid does not fit on the device".to_owned(),
            )
        } else {
            return Ok(());
        };
        let name = report::source_name(function.entry());
        report::tell_once(
            Code::InvalidLaunch.warning(format!("kernel `{name}` was not launched: {problem}")),
        );
        Err(status)
    }

    /// A fault does not fail the launch's own call, but every later one.
    pub fn run(&mut self, launch: &Launch) -> Outcome {
        let module = self.functions.get(launch.function)?.module;
        let loaded = self.loaded(module)?;
        let entry = self.functions.get(launch.function)?.entry();
        let mut request = kpipe_sim::Launch::new(loaded, entry, launch.shape, &launch.params);
        request.cluster = self.cluster_of(launch)?;
        request.cooperative = launch.is_cooperative;
        request.step_limit = self.settings.step_limit.unwrap_or(request.step_limit);
        request.check = match self.settings.check {
            kpipe_exec::Check::Off => Check::Off,
            kpipe_exec::Check::Strict => Check::Strict,
            _ => Check::Races,
        };
        let finished = host::with_default_floats(|| self.simulator.run(&request));
        self.printed += &finished.stdout;

        // The checker's findings come first, and what ended the launch comes last.
        let ending = finished
            .failures
            .last()
            .map(|last| (last.code, last.thread.is_some()));
        if self.settings.lists_launches || ending.is_some() {
            let failures = finished.failures.into_iter();
            report::send(&Entry::Launch {
                kernel: report::source_name(entry),
                loaded: format!("{} ptx", self.modules.get(module)?.target.name),
                stdout: finished.stdout,
                findings: failures
                    .map(|failure| report::finding(entry, failure))
                    .collect(),
            });
        }
        match ending {
            Some((Code::InvalidLaunch, false)) => Err(Status::INVALID_VALUE),
            Some((Code::Unsupported | Code::InvalidPtx, false)) => Err(Status::NOT_SUPPORTED),
            Some((code, _)) => {
                let context = self.context()?;
                context.fault = context.fault.or(Status::of_fault(code));
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// As on a GPU, what the host prints before it waits for a kernel comes before the kernel's own lines.
    pub fn flush_output(&mut self) {
        if !self.printed.is_empty() {
            host::print(&std::mem::take(&mut self.printed));
        }
    }

    /// On one multiprocessor. Registers play no part, as in the simulator.
    pub fn active_blocks(
        &self,
        function: Handle,
        threads: u64,
        dynamic_shared: usize,
    ) -> Outcome<u32> {
        valid(threads > 0)?;
        let (function, limits) = (self.functions.get(function)?, self.settings.arch.limits());
        if threads > function.info.max_threads.into()
            || dynamic_shared > function.max_dynamic_shared as usize
        {
            return Ok(0);
        }
        let shared = function.info.static_shared_bytes as u32
            + dynamic_shared as u32
            + limits.reserved_shared_bytes;
        let by_shared = limits
            .multiprocessor_shared_bytes
            .checked_div(shared.next_multiple_of(limits.shared_granule));
        let by_warps = limits.resident_warps / threads.div_ceil(32) as u32;
        Ok(by_warps
            .min(limits.resident_blocks)
            .min(by_shared.unwrap_or(u32::MAX)))
    }

    /// The most dynamic shared memory with which so many blocks fit on one multiprocessor.
    pub fn available_shared(&self, function: Handle, blocks: u32, threads: u32) -> Outcome<usize> {
        valid(blocks > 0 && self.active_blocks(function, threads.into(), 0)? >= blocks)?;
        let (function, limits) = (self.functions.get(function)?, self.settings.arch.limits());
        let share = limits.multiprocessor_shared_bytes / blocks / limits.shared_granule
            * limits.shared_granule;
        let taken = function.info.static_shared_bytes as u32 + limits.reserved_shared_bytes;
        Ok(share.saturating_sub(taken).min(function.max_dynamic_shared) as usize)
    }

    fn resident_blocks(&self, launch: &Launch) -> Outcome<u64> {
        let LaunchShape {
            block,
            dynamic_shared,
            ..
        } = launch.shape;
        let each = self.active_blocks(launch.function, volume(block), dynamic_shared as usize)?;
        Ok((each * self.settings.arch.limits().multiprocessors).into())
    }

    pub fn active_clusters(&self, launch: &Launch) -> Outcome<u64> {
        let blocks = volume(
            self.cluster_of(launch)?
                .ok_or(Status::INVALID_CLUSTER_SIZE)?,
        );
        let most = self.settings.arch.limits().cluster_blocks;
        require(
            (1..=most.into()).contains(&blocks),
            Status::INVALID_CLUSTER_SIZE,
        )?;
        Ok(self.resident_blocks(launch)? / blocks)
    }

    pub fn largest_cluster(&self, launch: &Launch) -> Outcome<u64> {
        let required = self.functions.get(launch.function)?.info.required_cluster;
        Ok(required.map_or(self.settings.arch.limits().cluster_blocks.into(), volume))
    }
}
