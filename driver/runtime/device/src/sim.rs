//! The simulator as a [`Device`].

use std::sync::Arc;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;
use kpipe_formats::view::View;
use kpipe_sim::observe::Observer;
use kpipe_sim::{Check, LaunchShape, Options, Simulator};

use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome, Site};
use crate::dispatch::{Completion, DEFAULT_STACK_BYTES, Dispatch, ThreadFault};
use crate::modules::Modules;
use crate::{DeviceSettings, SimOptions};

/// Sees all that the simulator does.
pub trait Watcher: Observer + Send {
    /// Called as each launch ends, that of a module's initializer too.
    fn launched(&self, unit: &Unit, entry: &str, geometry: Geometry);
}

pub fn watched_simulator(options: &SimOptions, watcher: Arc<dyn Watcher>) -> Box<dyn Device> {
    Box::new(SimDevice {
        watcher: Some(watcher),
        ..SimDevice::new(&DeviceSettings::from(options))
    })
}

pub(crate) struct SimDevice {
    simulator: Simulator,
    check: Check,
    step_limit: Option<u64>,
    /// With its unit, if there is a watcher to tell.
    modules: Modules<(kpipe_sim::ModuleId, Option<Unit>)>,
    /// The parameter of each open view.
    views: Vec<Vec<u8>>,
    watcher: Option<Arc<dyn Watcher>>,
}

impl SimDevice {
    pub fn new(settings: &DeviceSettings) -> Self {
        Self {
            simulator: Simulator::new(Options::default()),
            check: settings.check,
            step_limit: settings.step_limit,
            modules: Modules::new(),
            views: Vec::new(),
            watcher: None,
        }
    }
}

impl Device for SimDevice {
    fn kind(&self) -> DeviceKind {
        DeviceKind::Sim
    }

    fn description(&self) -> String {
        "kpipe's PTX simulator".to_owned()
    }

    fn arch(&self) -> Option<Arch> {
        None
    }

    fn choose(&self, builds: &[Arch]) -> Option<usize> {
        (!builds.is_empty()).then_some(0)
    }

    fn load(&mut self, unit: &Unit) -> Result<(ModuleId, Form), Fault> {
        let ptx = unit
            .code
            .ptx
            .as_deref()
            .ok_or_else(|| Fault::not_built(unit))?;
        let loaded = self.simulator.load_for(ptx, unit.arch);
        let module = loaded.map_err(kpipe_sim::Fault::from)?;
        let watched = self.watcher.is_some().then(|| unit.clone());
        Ok((self.modules.add((module, watched)), Form::Ptx))
    }

    fn unload(&mut self, module: ModuleId) -> Result<(), Fault> {
        let (module, _) = self.modules.remove(module)?;
        Ok(self
            .simulator
            .unload(module)
            .map_err(kpipe_sim::Fault::from)?)
    }

    fn free(&mut self, address: u64) -> Result<(), Fault> {
        Ok(self
            .simulator
            .free(address)
            .map_err(kpipe_sim::Fault::from)?)
    }

    fn allocate(&mut self, label: &str, bytes: usize) -> Result<u64, Fault> {
        Ok(self.simulator.alloc_zeroed(label.to_owned(), bytes)?)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        Ok(self.simulator.write(address, bytes)?)
    }

    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        Ok(self.simulator.read(address, into)?)
    }

    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<(u64, u64), Fault> {
        let found = self.simulator.variable(self.modules.get(module)?.0, symbol);
        found.ok_or_else(|| {
            Fault::of(
                Code::UnknownVariable,
                format!("the variable `{symbol}` is not in its module"),
            )
        })
    }

    fn open_view(&mut self, address: u64, view: &View) -> Result<Vec<u8>, Fault> {
        let parameter = self
            .simulator
            .create_view(address, view)
            .map_err(kpipe_sim::Fault::from)?;
        self.views.push(parameter.clone());
        Ok(parameter)
    }

    fn close_views(&mut self) -> Result<(), Fault> {
        for parameter in self.views.drain(..) {
            self.simulator.destroy_view(&parameter);
        }
        Ok(())
    }

    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome {
        self.dispatch(&Dispatch::new(module, entry, *geometry, params))
            .into()
    }

    fn dispatch(&mut self, dispatch: &Dispatch) -> Completion {
        let Dispatch {
            entry,
            geometry,
            params,
            options,
            controls,
            ..
        } = *dispatch;
        let (module, unit) = match self.modules.get(dispatch.module) {
            Ok(loaded) => loaded,
            Err(fault) => return fault.into(),
        };
        let shape = LaunchShape {
            grid: geometry.grid,
            block: geometry.block,
            dynamic_shared: geometry.dynamic_shared,
        };
        let mut launch = kpipe_sim::Launch::new(*module, entry, shape, params);
        launch.stack_bytes = Some(options.stack.unwrap_or(DEFAULT_STACK_BYTES));
        launch.cluster = options.cluster;
        launch.cooperative = options.cooperative;
        launch.cancel = controls.cancel;
        if let Some(limit) = controls.step_limit.or(self.step_limit) {
            launch.step_limit = limit;
        }
        // A watcher takes the race checker's place.
        match &self.watcher {
            Some(watcher) => launch.observer = Some(&**watcher as &dyn Observer),
            None => launch.check = controls.check.unwrap_or(self.check),
        }
        let finished = self.simulator.run(&launch);
        if let (Some(watcher), Some(unit)) = (&self.watcher, unit) {
            watcher.launched(unit, entry, geometry);
        }
        Completion {
            stdout: finished.stdout,
            faults: finished.failures.into_iter().map(in_its_thread).collect(),
            elapsed: None,
        }
    }
}

fn in_its_thread(failure: kpipe_sim::Failure) -> ThreadFault {
    let culprit = failure.block.zip(failure.thread);
    let message = failure.message.clone();
    let fault = Fault {
        message,
        ..kpipe_sim::Fault::from(failure).into()
    };
    ThreadFault { fault, culprit }
}

impl From<kpipe_sim::Fault> for Fault {
    fn from(fault: kpipe_sim::Fault) -> Self {
        let convert = |site: kpipe_sim::Site| {
            let source = site
                .source
                .map(|(file, line, column)| Location::new(file, line, column));
            Box::new(Site {
                function: site.function,
                instruction: site.instruction,
                ptx_line: site.ptx_line,
                source,
            })
        };
        let (site, other_site) = (fault.site.map(convert), fault.other_site.map(convert));
        Self {
            help: fault.help,
            site,
            other_site,
            ..Self::new(fault.code, fault.message)
        }
    }
}
