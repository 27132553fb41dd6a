//! From a unit to PTX: link builtins, optimize, check, emit.

mod gate;
mod symbols;

use std::collections::HashMap;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::signature::Layout;
use kpipe_formats::source::Stage;
use kpipe_llvm::{Context, Level, Machine, Message, OwnedModule};
use kpipe_passes::{INITIALIZER, UnitSettings, run_directly};
use kpipe_protocol::{Emitted, Phase, Reply, UnitJob};

use self::gate::PassGate;
use crate::library::Libraries;
use crate::session::{Session, crash};
use crate::{diagnostics, other_llvm};

/// Tidies builtins that were linked after the optimizer ran.
const TIDY: &str = "always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

struct Backend<'a, 'l, 'c> {
    session: &'a Session,
    libraries: &'a Libraries<'l>,
    job: &'a UnitJob,
    context: &'c Context,
    machine: Machine,
    module: OwnedModule<'c>,
    diagnostics: Vec<Diagnostic>,
    layouts: HashMap<String, Layout>,
}

pub fn emit(session: &Session, libraries: &Libraries<'_>, job: &UnitJob) -> Reply<Emitted> {
    session.stopwatch.begin(Phase::Link);
    let context = Context::default();
    if job.stop_after != Stage::Ir && !session.is_watched() {
        context.discard_names();
    }
    let module = context.parse_bitcode(&job.bitcode).ok_or_else(|| {
        let reason = context
            .take_messages()
            .into_iter()
            .map(|message| message.body)
            .collect::<String>();
        crash(format!("the passes left invalid IR: {reason}"))
    })?;
    let machine = session.machine(job.arch, job.options.opt_level != '0')?;
    let mut backend = Backend {
        session,
        libraries,
        job,
        context: &context,
        machine,
        module,
        diagnostics: Vec::new(),
        layouts: HashMap::new(),
    };
    let text = backend.run()?;
    let ir = backend.module.ir();
    Ok(Emitted {
        text,
        variables: symbols::host_variables(ir, backend.layouts),
        initializer: ir
            .function(INITIALIZER)
            .map(|initializer| initializer.name()),
        diagnostics: backend.diagnostics,
    })
}

fn settings(job: &UnitJob) -> UnitSettings {
    let mut settings = UnitSettings::default();
    settings.gpu = Some(job.arch.name().to_owned());
    settings.entries = job.entries.clone();
    settings.global_offset = job.global_offset;
    settings.max_registers = job.options.max_registers;
    settings.flush_denormals = job.options.flush_denormals;
    settings.approximate_division = !job.options.precise_division;
    settings.fast_math = job.options.fast_math;
    settings.approximate_sqrt = !job.options.precise_sqrt;
    settings.relaxed_maths = job.options.relaxed_maths;
    settings
}

impl Backend<'_, '_, '_> {
    fn run(&mut self) -> Reply<Option<String>> {
        settings(self.job).write(self.module.ir());
        run_directly("keep-only-entries", self.module.ir());
        let mut gate = PassGate::of(self.job, &self.module)?;
        if gate.needs_inlining(&self.module) {
            self.own("always-inline")?;
        }
        // LLVM lowers matrix intrinsics only when asked, and its back end aborts on them.
        self.own("globaldce,expand-packed-matrices,function(lower-matrix-intrinsics<minimal>)")?;
        self.link_builtins()?;
        if self.has_failed() {
            return Ok(None);
        }

        self.session.stopwatch.begin(Phase::Optimize);
        self.optimize(&mut gate)?;
        if self.session.config.passes != Default::default() {
            self.module.verify().map_err(|complaint| {
                let message = format!(
                    "the passes in `[passes]` left invalid IR: {}",
                    complaint.trim()
                );
                Failure::kernel(Code::InvalidIr.error(message))
            })?;
        }
        self.session.stopwatch.begin(Phase::Check);
        // The optimizer makes new calls to maths intrinsics.
        if self.link_builtins()? {
            self.own(TIDY)?;
        }
        self.layouts = symbols::layouts(self.module.ir());
        self.own_directly("legalize-late")?;
        if let Some(name) = &self.job.lacking_intrinsic {
            kpipe_passes::refuse_intrinsic(self.module.ir(), name, self.job.arch.name());
        }
        if self.has_failed() {
            return Ok(None);
        }
        if self.job.options.lines {
            run_directly("blame-callers", self.module.ir());
        }
        UnitSettings::remove(self.module.ir());
        self.session.stopwatch.begin(Phase::Emit);
        if self.job.stop_after == Stage::Ir {
            return Ok(Some(self.module.to_text()));
        }
        let ptx = match &self.session.setup.llc {
            Some(llc) => {
                let (version, optimizes) = (
                    self.session.config.ptx_version,
                    self.job.options.opt_level != '0',
                );
                other_llvm::emit_ptx(llc, &self.module, self.job.arch, version, optimizes)?
            }
            None => gate.guard(&mut self.module, |module| {
                self.machine.emit_ptx(module).map_err(crash)
            })?,
        };
        Ok((!self.has_failed()).then_some(ptx))
    }

    fn optimize(&mut self, gate: &mut PassGate) -> Reply<()> {
        let (users, level) = (&self.session.config.passes, self.job.options.opt_level);
        let llvms = format!("default<O{level}>");
        if let Some(opt) = &self.session.setup.opt {
            let passes = users.pipeline.as_ref().unwrap_or(&llvms);
            self.module =
                other_llvm::optimize(opt, passes, &self.module, self.job.arch, self.context)?;
            return Ok(());
        }
        // A plugin adds its passes at points that only LLVM's own pipelines have.
        let default = match level {
            '3' if users.plugins.is_empty() => "optimize-kernels",
            _ => &llvms,
        };
        gate.guard(&mut self.module, |module| {
            self.session.run_users(default, module, &self.machine)
        })
    }

    fn own(&mut self, pipeline: &str) -> Reply<()> {
        self.session
            .run_own(pipeline, &mut self.module, &self.machine)
    }

    /// For a pass or a group that needs none of LLVM's.
    fn own_directly(&mut self, name: &str) -> Reply<()> {
        if self.session.is_watched() {
            return self.own(name);
        }
        run_directly(name, self.module.ir());
        Ok(())
    }

    /// Returns whether anything was linked.
    fn link_builtins(&mut self) -> Reply<bool> {
        let mut linked = false;
        loop {
            self.own_directly("legalize-libcalls")?;
            if !self.libraries.link(&mut self.module, self.context)? {
                break;
            }
            linked = true;
        }
        self.has_failed();
        if linked {
            // A builtin may take a generic pointer where the call has a specific one, which is no fault.
            self.own_directly("match-calls")?;
            let mut messages = self.context.take_messages();
            messages.retain(|message| {
                message.level == Level::Error || message.code != Code::CallMismatch.name()
            });
            self.note(&messages);
        }
        run_directly("apply-settings", self.module.ir());
        Ok(linked)
    }

    fn note(&mut self, messages: &[Message]) {
        let convert = |message| diagnostics::convert(message, Code::Unsupported.name(), "");
        self.diagnostics.extend(messages.iter().map(convert));
    }

    /// Collects the messages so far.
    fn has_failed(&mut self) -> bool {
        self.note(&self.context.take_messages());
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
