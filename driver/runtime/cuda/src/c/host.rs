//! What the device needs of the host's process: its memory, its output and its functions.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::{ptr, slice};

use crate::gpu::Handle;
use crate::status::Status;

/// Memory that the program, or a kernel on another thread, may use at the same time. So Rust holds no slice of it.
pub struct Bytes<'a> {
    address: usize,
    size: usize,
    storage: PhantomData<&'a [AtomicU32]>,
}

impl<'a> Bytes<'a> {
    pub fn in_words(words: &'a [AtomicU32], offset: usize, size: usize) -> Self {
        let all = Self::of_program(words.as_ptr() as u64, size_of_val(words));
        all.part(offset, size)
    }

    /// The program vouches for these, by naming them in a call.
    pub fn of_program(address: u64, size: usize) -> Self {
        Self {
            address: address as usize,
            size,
            storage: PhantomData,
        }
    }

    pub fn address(&self) -> u64 {
        self.address as u64
    }

    pub fn part(&self, offset: usize, size: usize) -> Self {
        assert!(offset <= self.size && size <= self.size - offset);
        Self::of_program((self.address + offset) as u64, size)
    }

    pub fn copy_from(&self, source: &Bytes) {
        assert_eq!(self.size, source.size);
        // SAFETY: both are valid for this size, by how they were made.
        unsafe {
            ptr::copy(
                source.address as *const u8,
                self.address as *mut u8,
                self.size,
            )
        }
    }

    pub fn write(&self, bytes: &[u8]) {
        self.copy_from(&Bytes::of_program(bytes.as_ptr() as u64, bytes.len()));
    }

    /// As much as fits, and a NUL.
    pub fn write_text(&self, text: &str) {
        if let Some(room) = self.size.checked_sub(1) {
            let text = &text.as_bytes()[..text.len().min(room)];
            self.part(0, text.len() + 1).write(&[text, &[0]].concat());
        }
    }

    /// The size must be a multiple of the pattern's.
    pub fn fill(&self, pattern: &[u8]) {
        self.part(0, pattern.len()).write(pattern);
        let mut done = pattern.len();
        while done < self.size {
            let more = done.min(self.size - done);
            self.part(done, more).copy_from(&self.part(0, more));
            done += more;
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut copy = vec![0; self.size];
        Bytes::of_program(copy.as_mut_ptr() as u64, self.size).copy_from(self);
        copy
    }
}

/// The words around `size` bytes of the host. The simulator must let go of them before they are unmapped.
pub fn words(start: u64, size: usize) -> &'static [AtomicU32] {
    let count = (start as usize % 4 + size).div_ceil(4);
    // SAFETY: the words lie in the same pages as the bytes, which are mapped. The simulator touches only the bytes.
    unsafe { slice::from_raw_parts((start & !3) as *const AtomicU32, count) }
}

/// Zeroed pages of this process.
pub struct Pages {
    address: usize,
    size: usize,
}

impl Pages {
    pub fn map(size: usize) -> Option<Self> {
        let (access, kind) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
        );
        // SAFETY: a new mapping disturbs no other.
        let address = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
        (address != libc::MAP_FAILED).then(|| Self {
            address: address as usize,
            size,
        })
    }

    pub fn address(&self) -> u64 {
        self.address as u64
    }

    /// Gives the memory back but keeps its addresses, so that any later access faults.
    pub fn discard(&self) {
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the pages are this value's own.
        unsafe {
            libc::mmap(
                self.address as *mut c_void,
                self.size,
                libc::PROT_NONE,
                kind,
                -1,
                0,
            )
        };
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's own.
        unsafe { libc::munmap(self.address as *mut c_void, self.size) };
    }
}

fn configured(name: c_int) -> usize {
    // SAFETY: it takes no pointer.
    unsafe { libc::sysconf(name) as usize }
}

pub fn physical_bytes() -> usize {
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE));
    *BYTES
}

pub fn is_mapped(start: u64, size: usize) -> bool {
    let before = start as usize % configured(libc::_SC_PAGESIZE);
    let page = (start as usize - before) as *mut c_void;
    // SAFETY: with this flag it changes nothing, and only fails where a page is not mapped.
    unsafe { libc::msync(page, size.saturating_add(before), libc::MS_ASYNC) == 0 }
}

pub fn thread_id() -> u64 {
    // SAFETY: it takes no pointer.
    unsafe { libc::pthread_self() as u64 }
}

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn fegetenv(environment: *mut c_void) -> c_int;
    fn fesetenv(environment: *const c_void) -> c_int;
}

/// Through C's buffer, so that it comes after what the program has printed there.
pub fn print(text: &str) {
    // SAFETY: the text is valid for its length, and `stdout` is always a stream.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// A program may flush subnormals or round upwards, as `-ffast-math` and `fesetround` have it do. The simulator
/// must not, nor the threads that it starts.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    const FE_DFL_ENV: *const c_void = usize::MAX as _;
    let mut saved = [0u64; 8];
    // SAFETY: the array has room for a `fenv_t`.
    unsafe {
        fegetenv(saved.as_mut_ptr().cast());
        fesetenv(FE_DFL_ENV);
    }
    let result = work();
    // SAFETY: `fegetenv` has filled the array.
    unsafe { fesetenv(saved.as_ptr().cast()) };
    result
}

pub type HostFunction = unsafe extern "C" fn(data: *mut c_void);
pub type StreamFunction = unsafe extern "C" fn(stream: Handle, status: Status, data: *mut c_void);

/// A function of the program's, with its argument.
#[derive(Clone, Copy)]
pub enum Callback {
    Host(HostFunction, usize),
    Stream(StreamFunction, Handle, Status, usize),
}

impl Callback {
    pub fn call(self) {
        // SAFETY: the program gave the function to be called with this argument.
        unsafe {
            match self {
                Self::Host(function, data) => function(data as _),
                Self::Stream(function, stream, status, data) => function(stream, status, data as _),
            }
        }
    }
}
