//! Allocations. Those of the device lie where the host can't reach them, and the rest are the host's own pages.

use std::collections::{BTreeMap, VecDeque};

use kpipe_core::code::Code;

use super::stream::Work;
use super::{Gpu, Handle, Table};
use crate::c::host::{self, Pages};
use crate::report;
use crate::status::{Outcome, Status, require, valid};

/// How many freed allocations are remembered. Their addresses are not used again meanwhile.
const QUARANTINE: usize = 1024;
const LEAKS_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
    Registered,
    Array,
    /// Made during a capture. It stays for every launch of the graph.
    OfGraph,
    Variable,
    /// A `__managed__` variable, at its address on the host.
    ManagedVariable,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Device => "device allocation",
            Self::Managed => "managed allocation",
            Self::Pinned => "pinned allocation",
            Self::Registered => "registered range",
            Self::Array => "array",
            Self::OfGraph => "graph allocation",
            Self::Variable => "a variable",
            Self::ManagedVariable => "a managed variable",
        }
    }

    pub fn is_hosts(self) -> bool {
        matches!(self, Self::Pinned | Self::Registered)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Self::Managed | Self::ManagedVariable)
    }
}

pub struct Allocation {
    pub kind: Kind,
    /// Counts from 1, in the order in which the process made them. A variable has 0.
    pub number: u64,
    pub start: u64,
    /// Where kernels see it.
    pub device_start: u64,
    pub size: usize,
    /// Null for what outlives every context.
    pub context: Handle,
    pub flags: u32,
    pub pool: Handle,
    pages: Option<Pages>,
    /// Whether it was freed by the end of its context, and not by a call of its own.
    is_swept: bool,
}

impl Allocation {
    fn label(&self) -> String {
        match self.number {
            0 => self.kind.noun().to_owned(),
            number => format!("{} {number}", self.kind.noun()),
        }
    }

    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.size.max(1) as u64
    }
}

/// Memory goes back at once, so a pool is only its settings.
#[derive(Default)]
pub struct Pool {
    pub release_threshold: u64,
    /// Which of the three policies of reuse are turned off.
    pub forbids_reuse: [bool; 3],
    /// 0 for none.
    pub limit: u64,
    pub used: u64,
    pub most_used: u64,
}

pub struct Memory {
    live: BTreeMap<u64, Allocation>,
    /// The start of each that kernels see at another address, by that address.
    moved: BTreeMap<u64, u64>,
    freed: VecDeque<Allocation>,
    made: u64,
    used: usize,
    pub pools: Table<Pool>,
    pub default_pool: Handle,
    pub current_pool: Handle,
}

impl Default for Memory {
    fn default() -> Self {
        let mut pools = Table::default();
        let default_pool = pools.add(Pool::default());
        Self {
            live: BTreeMap::new(),
            moved: BTreeMap::new(),
            freed: VecDeque::new(),
            made: 0,
            used: 0,
            pools,
            default_pool,
            current_pool: default_pool,
        }
    }
}

impl Memory {
    pub fn holding(&self, address: u64) -> Option<&Allocation> {
        let (_, allocation) = self.live.range(..=address).next_back()?;
        allocation.holds(address).then_some(allocation)
    }

    /// As [`Self::holding`], and also by where kernels see it. Gives the offset too.
    pub fn locate(&self, address: u64) -> Option<(&Allocation, u64)> {
        if let Some(allocation) = self.holding(address) {
            return Some((allocation, address - allocation.start));
        }
        let (device_start, start) = self.moved.range(..=address).next_back()?;
        let (allocation, offset) = (self.live.get(start)?, address - device_start);
        (offset < allocation.size as u64).then_some((allocation, offset))
    }

    /// A range that was registered is the program's own again, so it does not count.
    pub fn freed_at(&self, address: u64) -> Option<&Allocation> {
        let is_gone =
            |it: &&Allocation| !matches!(it.kind, Kind::Registered | Kind::ManagedVariable);
        self.freed
            .iter()
            .filter(is_gone)
            .rfind(|it| it.holds(address))
    }

    pub fn free_bytes(&self) -> usize {
        host::physical_bytes().saturating_sub(self.used)
    }
}

impl Gpu {
    fn describe(&mut self, kind: Kind, size: usize, flags: u32) -> Allocation {
        // When a variable is first used depends on the compiler, and should not change the others' numbers.
        let is_variable = matches!(kind, Kind::Variable | Kind::ManagedVariable);
        self.memory.made += u64::from(!is_variable);
        Allocation {
            kind,
            number: if is_variable { 0 } else { self.memory.made },
            start: 0,
            device_start: 0,
            size,
            context: self.current,
            flags,
            pool: Handle::NULL,
            pages: None,
            is_swept: false,
        }
    }

    fn keep(&mut self, allocation: Allocation) -> u64 {
        let start = allocation.start;
        self.memory.used += allocation.size;
        if allocation.device_start != start {
            self.memory.moved.insert(allocation.device_start, start);
        }
        self.memory.live.insert(start, allocation);
        start
    }

    fn attach(&mut self, allocation: &mut Allocation, start: u64) {
        let (size, words) = (allocation.size, host::words(start, allocation.size));
        allocation.start = start;
        allocation.device_start =
            self.simulator
                .attach(allocation.label(), start, size as u64, words);
    }

    /// For a call that takes no stream.
    pub fn allocate(&mut self, kind: Kind, size: usize, flags: u32) -> Outcome<u64> {
        self.refuse_beside_capture()?;
        let allocation = self.new_allocation(kind, size, flags)?;
        Ok(self.keep(allocation))
    }

    fn new_allocation(&mut self, kind: Kind, size: usize, flags: u32) -> Outcome<Allocation> {
        valid(size > 0)?;
        require(size <= self.memory.free_bytes(), Status::OUT_OF_MEMORY)?;
        let mut allocation = self.describe(kind, size, flags);
        if matches!(kind, Kind::Managed | Kind::Pinned) {
            let pages = Pages::map(size).ok_or(Status::OUT_OF_MEMORY)?;
            self.attach(&mut allocation, pages.address());
            allocation.pages = Some(pages);
        } else {
            let start = self.simulator.alloc_zeroed(allocation.label(), size);
            allocation.start = start.or(Err(Status::OUT_OF_MEMORY))?;
            allocation.device_start = allocation.start;
        }
        Ok(allocation)
    }

    /// The address and the pitch.
    pub fn allocate_pitched(&mut self, width: usize, rows: usize) -> Outcome<(u64, usize)> {
        let pitch = width
            .checked_next_multiple_of(512)
            .ok_or(Status::OUT_OF_MEMORY)?;
        let start = self.allocate(Kind::Device, pitch.saturating_mul(rows), 0)?;
        Ok((start, pitch))
    }

    pub fn allocate_in_stream(
        &mut self,
        size: usize,
        pool: Handle,
        stream: Handle,
    ) -> Outcome<u64> {
        self.memory.pools.get(pool)?;
        if size == 0 {
            return Ok(0);
        }
        let is_captured = self.capture_of(stream)?.is_some();
        if is_captured {
            self.add_to_capture(stream, Work::Allocate)?;
            return self.allocate_for_graph(size);
        }
        let Pool { limit, used, .. } = *self.memory.pools.get(pool)?;
        require(
            limit == 0 || size as u64 <= limit - used,
            Status::OUT_OF_MEMORY,
        )?;
        let mut allocation = self.new_allocation(Kind::Device, size, 0)?;
        allocation.pool = pool;
        let pool = self.memory.pools.get_mut(pool)?;
        pool.used += size as u64;
        pool.most_used = pool.most_used.max(pool.used);
        Ok(self.keep(allocation))
    }

    pub fn allocate_for_graph(&mut self, size: usize) -> Outcome<u64> {
        let allocation = self.new_allocation(Kind::OfGraph, size, 0)?;
        Ok(self.keep(allocation))
    }

    pub fn register(&mut self, start: u64, size: usize, flags: u32) -> Outcome {
        valid(
            start != 0 && size > 0 && !self.simulator.owns(start) && host::is_mapped(start, size),
        )?;
        let before_end = self.memory.live.range(..start + size as u64).next_back();
        let overlaps = before_end.is_some_and(|(_, it)| it.start + it.size as u64 > start);
        require(!overlaps, Status::ALREADY_REGISTERED)?;
        let mut allocation = self.describe(Kind::Registered, size, flags);
        self.attach(&mut allocation, start);
        self.keep(allocation);
        Ok(())
    }

    pub fn unregister(&mut self, start: u64) -> Outcome {
        let found = self.memory.live.get(&start);
        require(
            found.is_some_and(|it| it.kind == Kind::Registered),
            Status::NOT_REGISTERED,
        )?;
        self.release(start);
        Ok(())
    }

    /// Makes a module's variable known to queries. A managed one is also given an address on the host.
    pub(super) fn note_variable(&mut self, address: u64, size: usize, kind: Kind) -> Outcome<u64> {
        let start = match kind {
            Kind::ManagedVariable => self.bytes_at(address, size, true)?.address(),
            _ => address,
        };
        if !self.memory.live.contains_key(&start) {
            let mut variable = self.describe(kind, size, 0);
            (variable.start, variable.device_start) = (start, start);
            variable.context = Handle::NULL;
            if kind == Kind::ManagedVariable {
                self.attach(&mut variable, start);
            }
            self.keep(variable);
        }
        Ok(start)
    }

    /// Frees what is of one of these kinds. To free null does nothing.
    pub fn free(&mut self, start: u64, kinds: &[Kind]) -> Outcome {
        let found = self.memory.holding(start);
        let problem = match found {
            _ if start == 0 => return Ok(()),
            Some(it) if it.start == start && kinds.contains(&it.kind) => {
                // The next launch of its graph allocates it again.
                if it.kind != Kind::OfGraph {
                    self.release(start);
                }
                return Ok(());
            }
            Some(it) if it.start == start => {
                format!("{} with a call for another kind of memory", it.label())
            }
            Some(it) => format!(
                "offset {} of {}, which is not its start",
                start - it.start,
                it.label()
            ),
            None => match self.memory.freed_at(start) {
                // Many a `main` ends with a reset, which comes before its destructors.
                Some(it) if it.is_swept => format!("{} after the end of its context", it.label()),
                Some(it) if it.start == start => {
                    let (label, size) = (it.label(), it.size);
                    let message = format!(
                        "the program frees {label}, of {size} bytes, which is already freed"
                    );
                    report::tell(Code::BadFree.error(message));
                    return Err(Status::INVALID_VALUE);
                }
                _ => format!("{start:#x}, which CUDA did not allocate"),
            },
        };
        report::tell_once(Code::BadFree.warning(format!("the program frees {problem}")));
        Err(Status::INVALID_VALUE)
    }

    pub(super) fn release(&mut self, start: u64) {
        let Some(allocation) = self.memory.live.remove(&start) else {
            return;
        };
        self.memory.used -= allocation.size;
        if let Ok(pool) = self.memory.pools.get_mut(allocation.pool) {
            pool.used -= allocation.size as u64;
        }
        self.memory.moved.remove(&allocation.device_start);
        match allocation.kind {
            Kind::Variable => {}
            Kind::Device | Kind::Array | Kind::OfGraph => drop(self.simulator.free(start)),
            _ => self.simulator.detach(allocation.device_start),
        }
        if let Some(pages) = &allocation.pages {
            pages.discard();
        }
        self.memory.freed.push_back(allocation);
        if self.memory.freed.len() > QUARANTINE {
            self.memory.freed.pop_front();
        }
    }

    pub(super) fn free_all(&mut self, context: Handle) {
        self.list_leaks(|allocation| allocation.context == context);
        let mut owned = Vec::new();
        for allocation in self
            .memory
            .live
            .values_mut()
            .filter(|it| it.context == context)
        {
            allocation.is_swept = true;
            owned.push(allocation.start);
        }
        owned.into_iter().for_each(|start| self.release(start));
    }

    pub fn list_leaks(&self, is_ending: impl Fn(&Allocation) -> bool) {
        if !self.settings.lists_leaks {
            return;
        }
        let can_leak = |kind| {
            matches!(
                kind,
                Kind::Device | Kind::Managed | Kind::Pinned | Kind::Array
            )
        };
        let live = self.memory.live.values();
        let mut leaks: Vec<_> = live
            .filter(|it| can_leak(it.kind) && is_ending(it))
            .collect();
        leaks.sort_by_key(|leak| leak.number);
        let (listed, rest) = leaks.split_at(leaks.len().min(LEAKS_LISTED));
        for leak in listed {
            let message = format!("{}, of {} bytes, was never freed", leak.label(), leak.size);
            report::tell(Code::Leak.error(message));
        }
        if !rest.is_empty() {
            let (count, bytes) = (rest.len(), rest.iter().map(|it| it.size).sum::<usize>());
            report::tell(Code::Leak.error(format!("nor were {count} more, of {bytes} bytes")));
        }
    }
}
