//! Takes one unit to its cubin, and finds out which kernel and which line are to blame if that fails.

use std::path::PathBuf;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::source::Stage;
use kpipe_formats::unit::{Kernel, Unit};
use kpipe_protocol::names::may_name;
use kpipe_protocol::{Emitted, Options, Request, SourceJob, UnitIr, UnitJob, gate};

use crate::assembler::{Complaint, Verdict};
use crate::schedule::{Build, Job, failure_of};
use crate::workers::Stop;
use crate::{Output, explain};

pub struct UnitBuild<'a> {
    build: &'a Build<'a>,
    whole: &'a Job,
    job: &'a SourceJob,
    ir: &'a UnitIr,
}

/// The unit, unless there is an error among the diagnostics.
type Attempt = (Option<Unit>, Vec<Diagnostic>);

impl<'a> UnitBuild<'a> {
    pub fn new(build: &'a Build<'a>, whole: &'a Job, ir: &'a UnitIr) -> Self {
        Self {
            build,
            whole,
            job: &whole.source,
            ir,
        }
    }

    /// `libraries` are those that its program names. A unit with diagnostics is not cached, since they have lines.
    pub fn run(&self, libraries: &[PathBuf]) -> Result<Output, Failure> {
        let (all, assembles) = (
            &self.ir.unit.kernels,
            self.build.request.stop_after == Stage::Cubin,
        );
        let key = self
            .build
            .cache
            .as_ref()
            .filter(|_| gate::Folder::from_env().is_none())
            .map(|cache| {
                cache.unit_key(
                    &self.unit_job(all, self.job.arch, self.job.options.lines),
                    assembles,
                    libraries,
                )
            });
        if let Some(unit) = self
            .build
            .with_cache(&named(all), |cache| cache.unit(key?, &self.ir.unit))
        {
            return Ok(Output {
                units: vec![unit],
                ..Output::default()
            });
        }
        let output = self.build_each()?;
        if let ([unit], []) = (&output.units[..], &output.diagnostics[..]) {
            self.build.with_cache(&named(all), |cache| {
                key.map(|key| cache.keep_unit(key, unit))
            });
        }
        Ok(output)
    }

    /// A kernel that fails is dropped, and the others go on without it.
    fn build_each(&self) -> Result<Output, Failure> {
        let all = &self.ir.unit.kernels;
        let (mut unit, mut diagnostics) = self.attempt(all)?;
        if unit.is_none() && all.len() > 1 {
            let (mut good, mut reasons) = (Vec::new(), Vec::new());
            for kernel in all {
                match self.attempt(std::slice::from_ref(kernel))? {
                    (Some(_), _) => good.push(kernel.clone()),
                    (None, errors) => reasons.extend(errors),
                }
            }
            if good.len() < all.len() {
                (unit, diagnostics) = if good.is_empty() {
                    (None, Vec::new())
                } else {
                    self.attempt(&good)?
                };
                diagnostics.extend(reasons);
            }
        }
        let built: Vec<_> = unit
            .iter()
            .flat_map(|unit| &unit.kernels)
            .map(|kernel| &kernel.signature.entry)
            .collect();
        let failed = all
            .iter()
            .map(|kernel| &kernel.signature)
            .filter(|signature| !built.contains(&&signature.entry));
        // A launch that spells a failed kernel another way is skipped too.
        let left_out = failed
            .clone()
            .flat_map(|signature| signature.spellings.clone())
            .collect();
        let failed = failed
            .map(|signature| {
                failure_of(
                    Some(signature.name.clone()),
                    &self.job.source,
                    self.job.arch,
                )
            })
            .collect();
        Ok(Output {
            units: unit.into_iter().collect(),
            failed,
            left_out,
            diagnostics,
            ..Output::default()
        })
    }

    pub fn ptx_with_lines(&self, kernels: &[Kernel], arch: Arch) -> Option<String> {
        self.emit(kernels, arch, true).ok()?.text
    }

    fn attempt(&self, kernels: &[Kernel]) -> Result<Attempt, Failure> {
        let (unit, mut diagnostics) = match self.attempt_for(kernels, self.job.arch) {
            Err(Failure {
                blame: Blame::Kernel,
                diagnostics,
            }) => (None, diagnostics),
            other => other?,
        };
        for diagnostic in diagnostics
            .iter_mut()
            .filter(|diagnostic| diagnostic.location.file.is_none())
        {
            *diagnostic.location = kernels[0].signature.location.clone();
        }
        Ok((unit, diagnostics))
    }

    fn attempt_for(&self, kernels: &[Kernel], arch: Arch) -> Result<Attempt, Failure> {
        let Emitted {
            text,
            variables,
            initializer,
            mut diagnostics,
        } = self.emit(kernels, arch, self.job.options.lines)?;
        if !diagnostics.is_empty() && !self.job.options.lines {
            let located = self.emit(kernels, arch, true)?.diagnostics;
            diagnostics = if located.is_empty() {
                diagnostics
            } else {
                located
            };
        }
        let Some(text) = text else {
            let lacks_intrinsic = diagnostics
                .iter()
                .any(|diagnostic| diagnostic.code == "needs-newer-gpu");
            let upgraded = if lacks_intrinsic {
                self.upgrade(kernels, arch, &diagnostics)?
            } else {
                None
            };
            return Ok(upgraded.unwrap_or((None, diagnostics)));
        };
        let mut unit = Unit {
            arch,
            kernels: kernels.to_vec(),
            variables,
            initializer,
            ..self.ir.unit.clone()
        };
        if self.build.request.stop_after == Stage::Cubin {
            match self.assemble(&text, kernels, arch)? {
                Ok(assembled) => assembled.store_in(&mut unit),
                Err(complaints) => {
                    let errors = self.explain(complaints, &text, kernels, arch)?;
                    let upgraded = self.upgrade(kernels, arch, &errors)?;
                    diagnostics.extend(errors);
                    return Ok(upgraded.unwrap_or((None, diagnostics)));
                }
            }
        }
        *(if self.build.request.stop_after == Stage::Ir {
            &mut unit.code.ir
        } else {
            &mut unit.code.ptx
        }) = Some(text);
        Ok((Some(unit), diagnostics))
    }

    /// Some instructions that a GPU has need a target for that GPU alone, such as `sm_90a`.
    fn upgrade(
        &self,
        kernels: &[Kernel],
        arch: Arch,
        errors: &[Diagnostic],
    ) -> Result<Option<Attempt>, Failure> {
        let first = errors.iter().find(|error| error.code == "needs-newer-gpu");
        let Some((exact, first)) = explain::exact_variant(arch).zip(first) else {
            return Ok(None);
        };
        let (Some(unit), mut diagnostics) = self.attempt_for(kernels, exact)? else {
            return Ok(None);
        };
        let message = format!(
            "{} was built for {exact}, since it uses instructions that {arch} lacks; later GPUs can't run it",
            named(kernels)
        );
        let warning = Diagnostic::warning("exact-arch", message)
            .at(*first.location.clone())
            .note(&first.message);
        diagnostics.push(warning.help(format!("set `arch` to \"{exact}\"")));
        Ok(Some((Some(unit), diagnostics)))
    }

    fn explain(
        &self,
        complaints: Vec<Complaint>,
        ptx: &str,
        kernels: &[Kernel],
        arch: Arch,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let lined = self.ptx_with_lines(kernels, arch).unwrap_or_default();
        let (complaints, ptx) = match self.assemble(&lined, kernels, arch)? {
            Err(again) if !lined.is_empty() => (again, lined.as_str()),
            _ => (complaints, ptx),
        };
        Ok(explain::explain(
            &complaints,
            ptx,
            arch,
            &named(kernels),
            &kernels[0].signature.location,
        ))
    }

    fn assemble(&self, ptx: &str, kernels: &[Kernel], arch: Arch) -> Result<Verdict, Failure> {
        self.build.assembler.assemble(
            ptx,
            arch,
            &self.job.options,
            &self.build.workers,
            &named(kernels),
        )
    }

    fn unit_job(&self, kernels: &[Kernel], arch: Arch, lines: bool) -> UnitJob {
        let needs_lines = lines && !self.job.options.lines;
        let lined = needs_lines
            .then(|| {
                self.build
                    .lined_unit(self.whole, &kernels[0].signature.entry)
            })
            .flatten();
        let mut offset_launches = self
            .build
            .request
            .launched
            .iter()
            .filter(|launch| launch.has_offset);
        UnitJob {
            bitcode: lined.unwrap_or(self.ir).bitcode.clone(),
            entries: kernels
                .iter()
                .map(|kernel| kernel.signature.entry.clone())
                .collect(),
            arch,
            options: Options {
                lines,
                ..self.job.options.clone()
            },
            global_offset: offset_launches.any(|launch| {
                kernels
                    .iter()
                    .any(|kernel| may_name(&launch.kernel, &kernel.signature))
            }),
            stop_after: self.build.request.stop_after.min(Stage::Ptx),
            lacking_intrinsic: None,
        }
    }

    fn emit(&self, kernels: &[Kernel], arch: Arch, lines: bool) -> Result<Emitted, Failure> {
        let (mut job, subject) = (self.unit_job(kernels, arch, lines), named(kernels));
        let mut reply = self
            .build
            .workers
            .ask(&Request::Emit(job.clone()), &subject);
        // Only LLVM's instruction selector knows which intrinsics a GPU has, and it says so by aborting.
        if let Err(Stop::Died { log, .. }) = &reply
            && let Some((_, rest)) = log.split_once("Cannot select: intrinsic %")
        {
            job.lacking_intrinsic = rest.split_whitespace().next().map(str::to_owned);
            reply = self.build.workers.ask(&Request::Emit(job), &subject);
        }
        reply.map_err(|stop| stop.into_failure(&subject))
    }
}

fn named(kernels: &[Kernel]) -> String {
    let names: Vec<_> = kernels
        .iter()
        .map(|kernel| format!("`{}`", kernel.signature.name))
        .collect();
    format!(
        "kernel{} {}",
        if names.len() == 1 { "" } else { "s" },
        names.join(", ")
    )
}
