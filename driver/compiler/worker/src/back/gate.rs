//! Counts, logs and limits a unit's optional passes, for `kpipe bisect passes`.

use std::io::{self, Write};

use kpipe_llvm::{OwnedModule, gate};
use kpipe_protocol::gate::{AFTER, BEFORE, Folder, PassRun, UnitName};
use kpipe_protocol::{Reply, UnitJob, send};

use crate::session::crash;

/// Outside a bisection it lets everything run.
pub struct PassGate(Option<Counter>);

struct Counter {
    folder: Folder,
    unit: UnitName,
    log: Box<dyn Write>,
    asked: usize,
    limit: usize,
    is_watched: bool,
    error: Option<io::Error>,
}

impl PassGate {
    pub fn of(job: &UnitJob, module: &OwnedModule<'_>) -> Reply<Self> {
        let open = |folder: Folder| {
            let (entries, arch) = (job.entries.clone(), job.arch.name().to_owned());
            let unit = UnitName {
                source: module.ir().source_file(),
                entries,
                arch,
            };
            let (limits, log) = (folder.limits()?, Box::new(folder.log(&unit)?));
            let limit = limits.listed.get(&unit).copied().unwrap_or(limits.others);
            let is_watched = limits.watched.as_ref() == Some(&unit);
            Ok(Counter {
                folder,
                unit,
                log,
                asked: 0,
                limit,
                is_watched,
                error: None,
            })
        };
        Folder::from_env()
            .map(open)
            .transpose()
            .map(Self)
            .map_err(unusable)
    }

    /// clang puts an OpenCL kernel's body in a function apart. The inliner can't be gated and folds what it
    /// copies, so unless it comes first, the pass before it is blamed for its work.
    pub fn needs_inlining(&self, module: &OwnedModule<'_>) -> bool {
        let is_body = |name: String| name.starts_with("__clang_ocl_kern_imp_");
        self.0.is_some()
            && module
                .ir()
                .functions()
                .iter()
                .any(|function| is_body(function.name()))
    }

    /// Only the passes of `work` are optional: kpipe's own pipelines run outside it.
    pub fn guard<'c, T>(
        &mut self,
        module: &mut OwnedModule<'c>,
        work: impl FnOnce(&mut OwnedModule<'c>) -> Reply<T>,
    ) -> Reply<T> {
        let Some(counter) = &mut self.0 else {
            return work(module);
        };
        let result = gate::through(counter, module, work);
        // The next pass to ask comes only after kpipe's own, which would blur what this one did.
        counter.keep_after(&|| module.to_text());
        counter
            .error
            .take()
            .map_or(result, |error| Err(unusable(error)))
    }
}

impl Counter {
    fn keep(&mut self, file: &str, ir: &dyn Fn() -> String) {
        if let Err(error) = std::fs::write(self.folder.0.join(file), ir()) {
            self.error = Some(error);
        }
    }

    fn keep_after(&mut self, ir: &dyn Fn() -> String) {
        if self.is_watched && self.asked == self.limit {
            self.keep(AFTER, ir);
            self.is_watched = false;
        }
    }
}

impl gate::Gate for Counter {
    fn may_run(&mut self, pass: String, target: String, ir: &dyn Fn() -> String) -> bool {
        self.keep_after(ir);
        self.asked += 1;
        if self.asked > self.limit {
            return false;
        }
        if let Err(error) = send(
            &mut self.log,
            &PassRun {
                unit: self.unit.clone(),
                pass,
                target,
            },
        ) {
            self.error = Some(error);
        }
        if self.is_watched && self.asked == self.limit {
            self.keep(BEFORE, ir);
        }
        true
    }
}

fn unusable(error: io::Error) -> kpipe_formats::diagnostic::Failure {
    crash(format!(
        "the folder of {} can't be used: {error}",
        kpipe_protocol::gate::VARIABLE
    ))
}
