//! The simulator as a [`Device`].

use std::sync::Arc;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;
use kpipe_sim::observe::Observer;
use kpipe_sim::{LaunchShape, Options, Simulator};

use crate::SimOptions;
use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome, Site};

/// Sees all that the simulator does.
pub trait Watcher: Observer + Send {
    /// Called as each launch ends, that of a module's initializer too.
    fn launched(&self, unit: &Unit, entry: &str, geometry: Geometry);
}

pub fn watched_simulator(options: &SimOptions, watcher: Arc<dyn Watcher>) -> Box<dyn Device> {
    Box::new(SimDevice {
        watched: Some((watcher, Vec::new())),
        ..SimDevice::new(options)
    })
}

pub(crate) struct SimDevice {
    simulator: Simulator,
    modules: Vec<kpipe_sim::ModuleId>,
    /// With the unit of each module.
    watched: Option<(Arc<dyn Watcher>, Vec<Unit>)>,
}

impl SimDevice {
    pub fn new(chosen: &SimOptions) -> Self {
        let mut options = Options {
            check_races: chosen.check_races,
            ..Options::default()
        };
        options.step_limit = chosen.step_limit.unwrap_or(options.step_limit);
        Self {
            simulator: Simulator::new(options),
            modules: Vec::new(),
            watched: None,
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
        self.modules.push(self.simulator.load(ptx)?);
        self.watched
            .iter_mut()
            .for_each(|(_, units)| units.push(unit.clone()));
        Ok((ModuleId(self.modules.len() - 1), Form::Ptx))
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
        let found = self.simulator.variable(self.modules[module.0], symbol);
        found.ok_or_else(|| {
            Fault::new(
                "unknown-variable",
                format!("the variable `{symbol}` is not in its module"),
            )
        })
    }

    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome {
        let Geometry {
            grid,
            block,
            dynamic_shared,
        } = *geometry;
        let shape = LaunchShape {
            grid,
            block,
            dynamic_shared,
        };
        let observer = self
            .watched
            .as_ref()
            .map(|(watcher, _)| &**watcher as &dyn Observer);
        let outcome =
            self.simulator
                .launch_observed(self.modules[module.0], entry, &shape, params, observer);
        self.watched
            .iter()
            .for_each(|(watcher, units)| watcher.launched(&units[module.0], entry, *geometry));
        // The simulator knows a kernel only by its mangled entry. The caller puts its source name first.
        let entry_label = format!("kernel `{entry}`, ");
        let faults = outcome
            .faults
            .into_iter()
            .map(Fault::from)
            .map(|fault| Fault {
                message: fault.message.trim_start_matches(&entry_label).to_owned(),
                ..fault
            });
        Outcome {
            stdout: outcome.stdout,
            faults: faults.collect(),
            elapsed: None,
        }
    }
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
