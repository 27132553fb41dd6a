//! A kpipe that stays from one command to the next, and so keeps its workers warm.
//!
//! It reads each [`Order`] as a line of JSON, and answers with an [`Answer`] on another. One that dies or hangs is
//! replaced.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use serde::{Deserialize, Serialize};

use crate::process::{self, POLL};

/// kpipe's hidden command that calls [`serve`].
pub const COMMAND: &str = "stay";

#[derive(Serialize, Deserialize)]
struct Order {
    arguments: Vec<OsString>,
    folder: OsString,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    status: u8,
    report: String,
}

/// `run` takes a command line without the program, and gives its exit status and its report.
pub fn serve(mut run: impl FnMut(Vec<OsString>) -> (u8, String)) -> io::Result<()> {
    for line in io::stdin().lines() {
        let order: Order = serde_json::from_str(&line?)?;
        std::env::set_current_dir(order.folder)?;
        let (status, report) = run(order.arguments);
        writeln!(
            io::stdout(),
            "{}",
            serde_json::to_string(&Answer { status, report })?
        )?;
    }
    Ok(())
}

#[derive(Debug, Default)]
pub(crate) struct Resident(Mutex<Option<Process>>);

#[derive(Debug)]
struct Process {
    child: Child,
    orders: ChildStdin,
    answers: Receiver<Answer>,
}

impl Resident {
    /// As [`process::run`], but for the command's environment, which stays this process's.
    pub fn run(&self, command: &Command, limit: Duration) -> Result<Option<Output>, Failure> {
        let program = command.get_program();
        let cannot_run = |error: io::Error| {
            let message = format!("cannot run `{}`: {error}", program.display());
            Failure::missing(Code::MissingTool.error(message))
        };
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut process = match kept.take() {
            Some(process) => process,
            None => Process::start(Command::new(program)).map_err(cannot_run)?,
        };
        process.send(command).map_err(cannot_run)?;
        let began = Instant::now();
        while process::caught().is_none() && began.elapsed() < limit {
            let (status, report) = match process.answers.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    (process.child.wait().map_err(cannot_run)?, String::new())
                }
                Ok(answer) => {
                    *kept = Some(process);
                    (
                        ExitStatus::from_raw(i32::from(answer.status) << 8),
                        answer.report,
                    )
                }
            };
            let (stdout, stderr) = (report.into_bytes(), Vec::new());
            return Ok(Some(Output {
                status,
                stdout,
                stderr,
            }));
        }
        process::caught().map_or(Ok(None), |_| Err(process::interrupted()))
    }
}

impl Process {
    fn start(mut kpipe: Command) -> io::Result<Self> {
        kpipe.arg(COMMAND).process_group(0).stderr(Stdio::null());
        let mut child = kpipe.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (orders, output) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            let mut answers = lines.filter_map(|line| serde_json::from_str(&line).ok());
            answers.try_for_each(|answer| sender.send(answer))
        });
        Ok(Self {
            child,
            orders,
            answers,
        })
    }

    fn send(&mut self, command: &Command) -> io::Result<()> {
        let folder = command.get_current_dir().map(Into::into);
        let order = Order {
            arguments: command.get_args().map(Into::into).collect(),
            folder: folder.map_or_else(std::env::current_dir, Ok)?.into(),
        };
        self.orders
            .write_all((serde_json::to_string(&order)? + "\n").as_bytes())
    }
}

impl Drop for Process {
    /// Its workers end when it does.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
