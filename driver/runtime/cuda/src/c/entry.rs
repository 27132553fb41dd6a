//! The way into every call: the one lock, the thread's context and last error, and forks.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use kpipe_core::code::Code;
use kpipe_exec::Cuobjdump;

use crate::gpu::stream::Work;
use crate::gpu::user_object::run_due_destructors;
use crate::gpu::{Gpu, Handle};
use crate::report;
use crate::status::{Outcome, Status, require};

static GPU: OnceLock<Mutex<Gpu>> = OnceLock::new();
static IS_STARTED: AtomicBool = AtomicBool::new(false);
/// As with NVIDIA's driver, CUDA is lost to a child that was forked after it had started.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

// These have no destructors, since a program's own may call CUDA after a thread's have run.
thread_local! {
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(Status::SUCCESS) };
    pub static CURRENT: Cell<Handle> = const { Cell::new(Handle::NULL) };
    /// The contexts below the current one.
    pub static PUSHED: ManuallyDrop<RefCell<Vec<Handle>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Driver,
    Runtime,
}

impl Api {
    /// The driver's symbols are those that go on from `cu` with a capital.
    pub const fn of(symbol: &str) -> Self {
        if symbol.as_bytes()[2].is_ascii_uppercase() {
            Self::Driver
        } else {
            Self::Runtime
        }
    }
}

/// Defines functions that return an [`Outcome`], and exports each under its own name and those of `#[also(..)]`.
/// The type of the first parameter, which C does not pass, says what the call needs: see [`Enter`].
macro_rules! exports {
    ($(
        $(#[doc = $doc:literal])*
        $(#[also($($alias:ident),*)])?
        $visibility:vis fn $name:ident($entered:ident: $need:ty $(, $arg:ident: $type:ty)* $(,)?) $body:block
    )*) => {$(
        $(#[doc = $doc])*
        #[allow(unused_mut)]
        $visibility fn $name(mut $entered: $need $(, $arg: $type)*) -> Outcome $body

        $crate::c::entry::export!($name, [$name $($($alias)*)?], ($($arg: $type),*));
    )*};
}

macro_rules! export {
    ($function:ident, [], $parameters:tt) => {};
    ($function:ident, [$symbol:ident $($rest:ident)*], ($($arg:ident: $type:ty),*)) => {
        const _: () = {
            // SAFETY: to stand in for the function of this name is the library's purpose.
            #[unsafe(export_name = stringify!($symbol))]
            extern "C" fn exported($($arg: $type),*) -> Status {
                use $crate::c::entry::{Api, Enter, call};
                const API: Api = Api::of(stringify!($symbol));
                call(API, &mut || $function(Enter::enter(API)? $(, $arg)*))
            }
        };
        $crate::c::entry::export!($function, [$($rest)*], ($($arg: $type),*));
    };
}

pub(crate) use {export, exports};

pub fn call(api: Api, body: &mut dyn FnMut() -> Outcome) -> Status {
    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        let crash = Code::Crash.error("kpipe's CUDA library panicked");
        report::tell(crash.help("this is a bug in kpipe: please report it, with the program"));
        Err(Status::UNKNOWN)
    });
    run_due_destructors();
    match (outcome, api) {
        (Ok(()), _) => Status::SUCCESS,
        (Err(status), Api::Driver) => status.for_driver(),
        (Err(status), Api::Runtime) => {
            LAST_ERROR.set(status);
            status
        }
    }
}

/// What a call must get hold of before it runs.
pub trait Enter: Sized {
    fn enter(api: Api) -> Outcome<Self>;
}

/// For a call that works even where CUDA has not started.
impl Enter for Api {
    fn enter(api: Api) -> Outcome<Self> {
        Ok(api)
    }
}

pub struct Locked<const FAILS_AFTER_FAULT: bool, const NEEDS_CONTEXT: bool> {
    gpu: MutexGuard<'static, Gpu>,
    pub api: Api,
}

/// For a call that needs no context, and works after a fault.
pub type Device = Locked<false, false>;
/// For one that needs no context either, but fails if the thread's has faulted.
pub type Healthy = Locked<true, false>;
/// For one that works in the thread's context.
pub type Live = Locked<true, true>;

impl<const FAILS_AFTER_FAULT: bool, const NEEDS_CONTEXT: bool> Enter
    for Locked<FAILS_AFTER_FAULT, NEEDS_CONTEXT>
{
    fn enter(api: Api) -> Outcome<Self> {
        let gpu = lock(api, FAILS_AFTER_FAULT, NEEDS_CONTEXT)?;
        Ok(Self { gpu, api })
    }
}

impl<const A: bool, const B: bool> Deref for Locked<A, B> {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl<const A: bool, const B: bool> DerefMut for Locked<A, B> {
    fn deref_mut(&mut self) -> &mut Gpu {
        &mut self.gpu
    }
}

fn lock(
    api: Api,
    fails_after_fault: bool,
    needs_context: bool,
) -> Outcome<MutexGuard<'static, Gpu>> {
    if api == Api::Runtime {
        start()?;
    }
    let gpu = started().ok_or(Status::NOT_INITIALIZED)?;
    let mut gpu = gpu.lock().unwrap_or_else(PoisonError::into_inner);
    gpu.current = CURRENT.get();
    if !fails_after_fault {
        return Ok(gpu);
    }
    if api == Api::Runtime && [Handle::NULL, gpu.primary].contains(&gpu.current) {
        gpu.current = gpu.primary_for_runtime();
        CURRENT.set(gpu.current);
    }
    gpu.flush_output();
    if needs_context || gpu.context().is_ok() {
        gpu.check_context()?;
    }
    Ok(gpu)
}

fn started() -> Option<&'static Mutex<Gpu>> {
    GPU.get()
        .filter(|_| IS_STARTED.load(Relaxed) && !is_forked())
}

pub fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}

pub fn start() -> Outcome {
    if started().is_none() {
        let visible = std::env::var("CUDA_VISIBLE_DEVICES");
        require(
            !visible.is_ok_and(|list| list.split(',').next() != Some("0")),
            Status::NO_DEVICE,
        )?;
        before_start()?;
        IS_STARTED.store(true, Relaxed);
    }
    Ok(())
}

/// The device, for what host code does before `main`. It runs no kernel, so a child may still start CUDA.
pub fn before_start() -> Outcome<&'static Mutex<Gpu>> {
    extern "C" fn in_child() {
        IS_FORKED.store(IS_STARTED.load(Relaxed), Relaxed);
    }
    require(!is_forked(), Status::NOT_INITIALIZED)?;
    let (settings, folder) = report::COMMAND.as_ref().ok_or(Status::NO_DEVICE)?;
    Ok(GPU.get_or_init(|| {
        // SAFETY: the handler only uses atomics, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        Mutex::new(Gpu::new(settings.clone(), Cuobjdump::in_folder(folder)))
    }))
}

/// Unlike `atexit`, this comes after the destructors of the program's globals, which may free memory.
#[used]
// SAFETY: the section holds pointers to functions of this type.
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

extern "C" fn at_exit() {
    // Another thread may be in a launch that never ends.
    if let Some(Ok(mut gpu)) = started().map(Mutex::try_lock) {
        gpu.flush_output();
        gpu.list_leaks(|_| true);
    }
}

pub fn only_device(ordinal: i32) -> Outcome {
    require(ordinal == 0, Status::INVALID_DEVICE)
}

impl Live {
    /// Does the work now, unless a capture takes it.
    pub fn enqueue(mut self, stream: Handle, work: Work) -> Outcome {
        match self.submit(stream, work)? {
            Some(work) => self.work_through(&work).map(drop),
            None => Ok(()),
        }
    }

    /// A host function runs without the lock, since it may wait for a thread that is calling CUDA.
    pub fn work_through(mut self, work: &Work) -> Outcome<Self> {
        match work {
            Work::Host(callback) => {
                self.flush_output();
                let api = self.api;
                drop(self);
                callback.call();
                self = Self {
                    gpu: lock(api, false, false)?,
                    api,
                };
            }
            Work::Graph { steps, .. } => {
                for step in steps {
                    if self.check_context().is_ok() {
                        self = self.work_through(step)?;
                    }
                }
            }
            _ => self.perform(work)?,
        }
        Ok(self)
    }
}
