//! Answers kpipe's requests until it hangs up.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_protocol::internal::{Answer, Call, MISMATCH_STATUS, NO_MEMORY_STATUS, Question};
use kpipe_protocol::{
    AssemblerRun, Phase, Reply, Request, SourceJob, Usage, WorkerInfo, receive, send,
};
use kpipe_ptx_compiler::PtxCompiler;
use serde::Serialize;

use crate::library::{self, Libraries};
use crate::session::{self, Session};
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
    let replies = socket.try_clone()?;
    let (sender, calls) = mpsc::channel();
    let work = move || {
        // kpipe must see the socket close, whatever ends this thread.
        let outcome = std::panic::catch_unwind(|| answer_all(calls.into_iter(), replies));
        std::process::exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 })
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    if thread.spawn(work).is_err() {
        return Ok(ExitCode::from(NO_MEMORY_STATUS));
    }
    // Listening here, beside the work, ends the process as soon as kpipe is gone.
    loop {
        match receive(&mut socket) {
            Ok(call) => drop(sender.send(call)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                eprintln!("kpipe-worker: {error}");
                return Ok(ExitCode::from(MISMATCH_STATUS));
            }
            Err(_) => return Ok(ExitCode::SUCCESS),
        }
    }
}

fn answer_all(mut calls: impl Iterator<Item = Call>, mut socket: UnixStream) -> io::Result<()> {
    let session = loop {
        match calls.next() {
            Some(Call::Plain(Request::Identify)) => {
                send(&mut socket, &(Reply::Ok(identify()?), Usage::default()))?;
            }
            Some(Call::Plain(Request::Configure(config))) => break Session::start(config),
            Some(Call::Start(config, setup)) => break Session::with_setup(config, setup),
            _ => return Ok(()),
        }
    };
    send(&mut socket, &(session.as_ref().map(drop), Usage::default()))?;
    let Ok(session) = session else { return Ok(()) };
    let shelf = library::Shelf::default();
    let mut server = Server {
        session: &session,
        libraries: Libraries::new(&shelf, &session),
        assembler: None,
        socket,
    };
    for call in calls {
        match call {
            Call::Read(question, job, surroundings) => match session.surround(surroundings) {
                Ok(()) => server.read(question, &job)?,
                failure => server.reply(failure)?,
            },
            Call::Plain(Request::Split(job)) => server.reply(front::split(&session, &job))?,
            Call::Plain(Request::Opt(job)) => server.reply(front::opt(&session, &job))?,
            Call::Plain(Request::Tree(job)) => server.reply(front::tree(&session, &job))?,
            Call::Plain(Request::CountWritten(job)) => {
                server.reply(count::written(&session, &job))?
            }
            Call::Plain(Request::CountCompiled(ir)) => server.reply(count::compiled(&ir))?,
            Call::Plain(Request::Emit(job)) => {
                server.reply(back::emit(&session, &server.libraries, &job))?;
            }
            Call::Plain(Request::Assemble {
                library,
                ptx,
                flags,
            }) => {
                let run = server.assemble(&library, &ptx, &flags);
                server.reply(run)?;
            }
            Call::Start(..) | Call::Plain(Request::Identify | Request::Configure(_)) => break,
        }
    }
    Ok(())
}

struct Server<'s> {
    session: &'s Session,
    libraries: Libraries<'s>,
    assembler: Option<PtxCompiler>,
    socket: UnixStream,
}

impl Server<'_> {
    fn reply(&self, reply: Reply<impl Serialize>) -> io::Result<()> {
        send(&mut &self.socket, &(reply, self.session.stopwatch.usage()))
    }

    fn answer(&self, reply: Reply<impl Serialize>) -> io::Result<()> {
        let inputs = self.session.inputs.take();
        self.reply(reply.map(|value| Answer { value, inputs }))
    }

    fn read(&self, question: Question, job: &SourceJob) -> io::Result<()> {
        match question {
            Question::Split => self.answer(front::split_recorded(self.session, job)),
            Question::Opt => self.answer(front::opt(self.session, job)),
            Question::Tree => self.answer(front::tree(self.session, job)),
            Question::HostCode => self.answer(front::host_object(self.session, job)),
            Question::Describe => self.answer(front::describe(self.session, job)),
            Question::CountWritten => self.answer(count::written(self.session, job)),
        }
    }

    fn assemble(&mut self, library: &Path, ptx: &str, flags: &[String]) -> Reply<AssemblerRun> {
        self.session.stopwatch.begin(Phase::Assemble);
        let assembler = match &mut self.assembler {
            Some(assembler) => assembler,
            empty => empty.insert(load_assembler(library)?),
        };
        // It writes the time of each source file that it finds into a cubin's line table.
        session::enter(Path::new("/"))?;
        let (cubin, log) = assembler.assemble(ptx, flags);
        session::enter(&self.session.config.root)?;
        Ok(AssemblerRun { cubin, log })
    }
}

fn load_assembler(library: &Path) -> Reply<PtxCompiler> {
    PtxCompiler::load(library).map_err(|error| {
        let message = format!(
            "NVIDIA's assembler at `{}` does not load: {error}",
            library.display()
        );
        Failure::missing(
            Code::MissingTool
                .error(message)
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
