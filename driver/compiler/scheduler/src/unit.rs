//! Takes one unit to its cubin, and finds out which kernel and which line are to blame if that fails.

use std::collections::HashSet;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::source::Stage;
use kpipe_formats::unit::{Kernel, Unit};
use kpipe_protocol::gate::UnitName;
use kpipe_protocol::names::may_name;
use kpipe_protocol::{Emitted, Options, Request, SourceJob, UnitIr, UnitJob};

use crate::assembler::{Complaint, Verdict};
use crate::cache::Cache;
use crate::schedule::{Build, Job, failure_of, part_of};
use crate::task::Subject;
use crate::workers::Stop;
use crate::{Compiled, Output, cache, explain, lines};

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

    /// `libraries` is the hash of its program's. A unit with diagnostics is not cached, since they have lines.
    pub fn run(&self, libraries: [u8; 32]) -> Result<Compiled, Failure> {
        let (build, all) = (self.build, &self.ir.unit.kernels);
        let (allowed_passes, must_run) = self.gating();
        let key = build.cache.as_ref().map(|cache| {
            let job = self.unit_job(all, self.job.arch, self.job.options.lines);
            let rest = cache::key(&(libraries, self.whole.extras.ptxas_flags(), allowed_passes));
            cache.key_of_unit(job, build.request.stop_after == Stage::Cubin, rest.into())
        });
        let cached = |cache: &Cache| cache.unit(key.filter(|_| !must_run)?, &self.ir.unit);
        if let Some(unit) = build.with_cache(&named(all), cached) {
            return Ok(self.part(Some(unit), Vec::new()));
        }
        let part = self.build_each()?;
        if let ([unit], []) = (&part.output.units[..], &part.output.diagnostics[..]) {
            build.with_cache(&named(all), |cache| {
                key.map(|key| cache.keep_unit(key, unit))
            });
        }
        Ok(part)
    }

    /// How many passes a bisection allows this unit, and whether it must see them run: at its first step, which
    /// lists no unit, and in the unit that it watches.
    fn gating(&self) -> (Option<usize>, bool) {
        let Some(limits) = &self.build.pass_limits else {
            return (None, false);
        };
        let entries = || {
            self.ir
                .unit
                .kernels
                .iter()
                .map(|kernel| &kernel.signature.entry)
        };
        let is_this = |unit: &UnitName| {
            unit.arch == self.job.arch.name() && unit.entries.iter().eq(entries())
        };
        let listed = limits.listed.iter().find(|(unit, _)| is_this(unit));
        let allowed = listed.map_or(limits.others, |(_, &count)| count);
        (
            Some(allowed),
            limits.listed.is_empty() || limits.watched.as_ref().is_some_and(is_this),
        )
    }

    /// A kernel that fails is dropped, and the others go on without it.
    fn build_each(&self) -> Result<Compiled, Failure> {
        let all = &self.ir.unit.kernels;
        let (unit, diagnostics) = self.attempt(all)?;
        if unit.is_some() || all.len() <= 1 {
            return Ok(self.part(unit, diagnostics));
        }
        let (mut good, mut reasons) = (Vec::new(), Vec::new());
        for kernel in all {
            match self.attempt(std::slice::from_ref(kernel))? {
                (Some(_), _) => good.push(kernel.clone()),
                (None, errors) => reasons.extend(errors.into_iter().map(|error| (error, kernel))),
            }
        }
        let (unit, mut diagnostics) = match good.len() {
            0 => (None, Vec::new()),
            // They fail only together.
            count if count == all.len() => (None, diagnostics),
            _ => self.attempt(&good)?,
        };
        diagnostics.extend(reasons.iter().map(|(error, _)| error.clone()));
        let mut part = self.part(unit, diagnostics);
        for (error, kernel) in reasons.into_iter().rev() {
            let source = self.job.source.name.clone();
            let kernel = Some(kernel.signature.name.clone());
            part.subjects.insert(error, Subject { source, kernel });
        }
        Ok(part)
    }

    /// The kernels that `unit` lacks have failed.
    fn part(&self, unit: Option<Unit>, diagnostics: Vec<Diagnostic>) -> Compiled {
        let (all, source) = (&self.ir.unit.kernels, &self.job.source);
        let built = unit.iter().flat_map(|unit| &unit.kernels);
        let built: HashSet<_> = built.map(|kernel| &kernel.signature.entry).collect();
        let mut output = Output {
            diagnostics,
            ..Output::default()
        };
        for signature in all.iter().map(|kernel| &kernel.signature) {
            if !built.contains(&signature.entry) {
                let name = Some(signature.name.clone());
                output.failed.push(failure_of(name, source, self.job.arch));
                // A launch that spells a failed kernel another way is skipped too.
                output.left_out.extend_from_slice(&signature.spellings);
            }
        }
        let first_failed = output.failed.first().and_then(|failed| failed.name.clone());
        let only = all.first().filter(|_| all.len() == 1);
        let kernel = first_failed.or(only.map(|kernel| kernel.signature.name.clone()));
        output.units.extend(unit);
        part_of(output, source, kernel.as_deref())
    }

    pub fn ptx_with_lines(&self, kernels: &[Kernel], arch: Arch) -> Option<String> {
        self.emit(kernels, arch, true).ok()?.text
    }

    pub fn attempt(&self, kernels: &[Kernel]) -> Result<Attempt, Failure> {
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
            *diagnostic.location = start_of(kernels, self.job);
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
                .any(|diagnostic| diagnostic.is(Code::NeedsNewerGpu));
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
        let first = errors.iter().find(|error| error.is(Code::NeedsNewerGpu));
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
        let warning = Code::ExactArch
            .warning(message)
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
            &start_of(kernels, self.job),
        ))
    }

    fn assemble(&self, ptx: &str, kernels: &[Kernel], arch: Arch) -> Result<Verdict, Failure> {
        self.build
            .assembler
            .assemble(ptx, arch, self.job, &self.build.workers, &named(kernels))
    }

    fn unit_job(&self, kernels: &[Kernel], arch: Arch, lines: bool) -> UnitJob {
        let needs_lines = lines && !self.job.options.lines;
        let lined = needs_lines
            .then(|| self.build.lined_unit(self.whole, kernels))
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
        let workers = &self.build.workers;
        let mut reply = workers.ask(Request::Emit(job.clone()), &subject);
        // Only LLVM's instruction selector knows which intrinsics a GPU has, and it says so by aborting.
        if let Err(Stop::Died(death)) = &reply
            && let Some((_, rest)) = death.log.split_once("Cannot select: intrinsic %")
        {
            job.lacking_intrinsic = rest.split_whitespace().next().map(str::to_owned);
            reply = workers.ask(Request::Emit(job), &subject);
        }
        let mut emitted: Emitted = reply.map_err(|stop| stop.into_failure(&subject))?;
        if lines && self.build.request.stop_after != Stage::Ir {
            emitted.text = emitted.text.as_deref().map(lines::escape_file_names);
        }
        Ok(emitted)
    }
}

/// Where a message about a whole unit points.
pub fn start_of(kernels: &[Kernel], job: &SourceJob) -> Location {
    match kernels.first() {
        Some(first) => first.signature.location.clone(),
        None => Location::new(&job.source.name, 0, 0),
    }
}

pub fn named(kernels: &[Kernel]) -> String {
    const MOST_NAMES: usize = 8;
    let names: Vec<_> = (kernels.iter().take(MOST_NAMES))
        .map(|kernel| format!("`{}`", kernel.signature.name))
        .collect();
    let names = names.join(", ");
    match kernels.len() {
        0 => "a module without kernels".to_owned(),
        1 => format!("kernel {names}"),
        2..=MOST_NAMES => format!("kernels {names}"),
        count => format!("kernels {names} and {} more", count - MOST_NAMES),
    }
}
