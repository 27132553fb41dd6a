//! Answers kpipe's requests until it hangs up.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;

use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_protocol::{AssemblerRun, Phase, Reply, Request, Usage, WorkerInfo, receive, send};
use kpipe_ptx_compiler::PtxCompiler;

use crate::library::{self, Libraries};
use crate::session::Session;
use crate::{back, count, front};

/// clang and LLVM recurse as deeply as their input nests.
const STACK_BYTES: usize = 256 << 20;

pub fn serve() -> io::Result<ExitCode> {
    if io::stdin().is_terminal() {
        return Err(io::Error::other(
            "kpipe starts this program; run `kpipe` instead",
        ));
    }
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (replies, (sender, requests)) = (socket.try_clone()?, mpsc::channel());
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            // kpipe must see the socket close, whatever ends this thread.
            let outcome = std::panic::catch_unwind(|| answer(requests.into_iter(), replies));
            std::process::exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 })
        })?;
    // Listening here, beside the work, ends the process as soon as kpipe is gone.
    loop {
        match receive(&mut socket) {
            Ok(request) => drop(sender.send(request)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => return Err(error),
            Err(_) => return Ok(ExitCode::SUCCESS),
        }
    }
}

fn answer(mut requests: impl Iterator<Item = Request>, mut socket: UnixStream) -> io::Result<()> {
    let config = loop {
        match requests.next() {
            Some(Request::Identify) => {
                send(&mut socket, &(Reply::Ok(identify()?), Usage::default()))?
            }
            Some(Request::Configure(config)) => break config,
            _ => return Ok(()),
        }
    };
    let session = Session::start(config);
    send(&mut socket, &(session.as_ref().map(drop), Usage::default()))?;
    let Ok(session) = session else { return Ok(()) };
    let shelf = library::Shelf::default();
    let libraries = Libraries::new(&shelf, &session);
    let (mut assembler, usage) = (None, || session.stopwatch.usage());
    for request in requests {
        match request {
            Request::Split(job) => send(&mut socket, &(front::split(&session, &job), usage()))?,
            Request::Opt(job) => send(&mut socket, &(front::opt(&session, &job), usage()))?,
            Request::Tree(job) => send(&mut socket, &(front::tree(&session, &job), usage()))?,
            Request::CountWritten(job) => {
                send(&mut socket, &(count::written(&session, &job), usage()))?
            }
            Request::CountCompiled(ir) => send(&mut socket, &(count::compiled(&ir), usage()))?,
            Request::Emit(job) => send(
                &mut socket,
                &(back::emit(&session, &libraries, &job), usage()),
            )?,
            Request::Assemble {
                library,
                ptx,
                flags,
            } => {
                session.stopwatch.begin(Phase::Assemble);
                let loaded = assembler
                    .get_or_insert_with(|| load_assembler(&library))
                    .as_ref()
                    .map_err(Clone::clone);
                // It writes the time of each source file that it finds into a cubin's line table.
                std::env::set_current_dir("/")?;
                let run = loaded.map(|assembler| assembler.assemble(&ptx, &flags));
                std::env::set_current_dir(&session.config.root)?;
                send(
                    &mut socket,
                    &(run.map(|(cubin, log)| AssemblerRun { cubin, log }), usage()),
                )?;
            }
            Request::Identify | Request::Configure(_) => break,
        }
    }
    Ok(())
}

fn load_assembler(library: &Path) -> Reply<PtxCompiler> {
    PtxCompiler::load(library).map_err(|error| {
        let message = format!(
            "NVIDIA's assembler at `{}` does not load: {error}",
            library.display()
        );
        Failure::missing(
            Diagnostic::error("missing-tool", message)
                .help("delete its folder, and run `kpipe setup`"),
        )
    })
}

fn identify() -> io::Result<WorkerInfo> {
    Ok(WorkerInfo {
        path: std::env::current_exe()?,
        version: kpipe_protocol::VERSION.to_owned(),
        llvm_version: kpipe_llvm::version(),
        libclc: library::find_libclc(),
    })
}
