//! Global memory: buffers, `.global` variables and the heap of `malloc`.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use super::host::HostMemory;
use super::{Heap, Sharing, View, address, word_count};
use crate::fault::{Code, Failure};
use crate::texture::Textures;

/// How many freed addresses wait before the oldest is used again, so that a use after a free is noticed.
const QUARANTINE: usize = 1024;

/// Where the addresses of a host's processes end.
const HOST_END: u64 = if cfg!(target_arch = "x86_64") {
    1 << 47
} else {
    1 << 48
};

struct Allocation {
    name: String,
    start: u64,
    size: u64,
    words: Vec<AtomicU32>,
    /// Whether the host may free it.
    is_buffer: bool,
}

#[derive(Default)]
pub struct Globals {
    /// Each lies a stride further on than the one before.
    allocations: Vec<Allocation>,
    /// What the first allocation lies past its usual place, to leave the host its addresses.
    shift: u64,
    freed: VecDeque<usize>,
    heap: Option<(usize, Heap)>,
    heap_bytes: Option<u64>,
    pub host: HostMemory,
    pub textures: Textures,
    /// Held for a strong access of more than one word, which must not be seen half done.
    pub wide_access: Mutex<()>,
    /// Held through a cooperative launch, whose barrier is its module's only one.
    pub cooperative_launch: Mutex<()>,
}

impl Globals {
    pub fn beside_host() -> Self {
        Self {
            shift: HOST_END + address::GLOBAL_STRIDE - address::GLOBAL_START,
            ..Self::default()
        }
    }

    #[inline]
    fn index_of(&self, address: u64) -> Option<usize> {
        let first = address::GLOBAL_START - address::GLOBAL_STRIDE / 2 + self.shift;
        Some((address.checked_sub(first)? / address::GLOBAL_STRIDE) as usize)
    }

    pub fn owns(&self, address: u64) -> bool {
        self.index_of(address).is_some()
    }

    pub fn is_hosts(&self, address: u64) -> bool {
        self.shift != 0 && address < HOST_END
    }

    /// The address of `size` new zeroed bytes. `name` is a phrase such as "buffer `x`".
    pub fn allocate_buffer(&mut self, name: String, size: u64) -> Result<u64, Failure> {
        self.allocate(name, 0, size, true)
    }

    /// The address has the low bits of `offset`, which is where a GPU packs the variable.
    pub fn allocate_variable(
        &mut self,
        name: String,
        offset: u64,
        size: u64,
    ) -> Result<u64, Failure> {
        self.allocate(name, offset % (1 << 32), size, false)
    }

    fn allocate(
        &mut self,
        name: String,
        offset: u64,
        size: u64,
        is_buffer: bool,
    ) -> Result<u64, Failure> {
        let count = word_count(offset, size);
        let is_had = |count| Vec::<u32>::new().try_reserve_exact(count).is_ok();
        if size > address::GLOBAL_STRIDE / 2 - offset || !is_had(count) {
            let message = format!("no memory for the {size} bytes of {name}");
            return Err(Failure::new(Code::OutOfMemory, message));
        }
        // In this form the pages stay untouched, so a program's large pool costs only what it uses.
        let words = vec![0; count].into_iter().map(AtomicU32::new).collect();
        let reused = if self.freed.len() > QUARANTINE {
            self.freed.pop_front()
        } else {
            None
        };
        let index = reused.unwrap_or(self.allocations.len());
        let start =
            address::GLOBAL_START + self.shift + index as u64 * address::GLOBAL_STRIDE + offset;
        let allocation = Allocation {
            name,
            start,
            size,
            words,
            is_buffer,
        };
        match reused {
            Some(index) => self.allocations[index] = allocation,
            None => self.allocations.push(allocation),
        }
        Ok(start)
    }

    pub fn free_buffer(&mut self, address: u64) -> Result<(), Failure> {
        let found = self
            .index_of(address)
            .and_then(|index| self.allocations.get(index));
        if !found.is_some_and(|found| found.is_buffer && found.start == address) {
            let message = format!("{address:#x} is already freed, or is not the start of a buffer");
            return Err(Failure::new(Code::BadFree, message));
        }
        self.release(address);
        Ok(())
    }

    /// Frees the live buffer or variable at `address`. Its name stays for messages.
    pub fn release(&mut self, address: u64) {
        if let Some(index) = self.index_of(address) {
            let allocation = &mut self.allocations[index];
            allocation.name.insert_str(0, "the freed ");
            allocation.size = 0;
            allocation.words = Vec::new();
            allocation.is_buffer = false;
            self.freed.push_back(index);
        }
    }

    pub fn set_heap_bytes(&mut self, bytes: u64) -> bool {
        if self.heap.is_none() {
            self.heap_bytes = Some(bytes);
        }
        bytes <= self.heap_bytes.unwrap_or(Heap::DEFAULT_SIZE)
    }

    pub fn create_heap(&mut self) -> Result<(), Failure> {
        if self.heap.is_none() {
            let size = self.heap_bytes.unwrap_or(Heap::DEFAULT_SIZE);
            let start = self.allocate_variable("memory from `malloc`".to_owned(), 0, size)?;
            self.heap = self
                .index_of(start)
                .map(|index| (index, Heap::new(start, size)));
        }
        Ok(())
    }

    pub fn heap(&self) -> Option<&Heap> {
        self.heap.as_ref().map(|(_, heap)| heap)
    }

    /// The buffer or variable that `address` is in or near.
    #[inline]
    pub fn nearest(&self, address: u64) -> Option<View<'_>> {
        let Some(index) = self.index_of(address) else {
            return self.host.nearest(address);
        };
        let allocation = self.allocations.get(index)?;
        let mut view = View {
            name: &allocation.name,
            start: allocation.start,
            size: allocation.size,
            words: &allocation.words,
            sharing: Sharing::Grid,
        };
        if let Some((heap_index, heap)) = &self.heap
            && *heap_index == index
        {
            (view.start, view.size) = heap.nearest(address)?;
            view.words = &view.words[(view.start - allocation.start) as usize / 4..];
        }
        Some(view)
    }
}
