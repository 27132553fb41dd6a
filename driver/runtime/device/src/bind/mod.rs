//! Matches each launch with its kernel, and checks it, before anything is launched.

mod arguments;
mod lookup;
mod shape;
#[cfg(test)]
mod tests;
mod variables;

pub(crate) use arguments::Packed;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::plan::{Launch, Plan};
use kpipe_formats::unit::{FailedKernel, Kernel, Unit};
use lookup::Catalog;
pub(crate) use shape::Resolved;
pub(crate) use variables::{Access, Action};

use crate::device::Geometry;

/// What a build left for the launcher.
#[derive(Clone, Copy, Debug)]
pub struct Built<'a> {
    /// Each kernel's units must come in the order that the user listed their architectures.
    pub units: &'a [Unit],
    pub failed: &'a [FailedKernel],
    /// The kernels that `--kernel` excluded.
    pub left_out: &'a [String],
}

/// A plan in which every launch suits its kernel. It holds nothing of any one device.
#[derive(Debug)]
pub struct BoundPlan<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) launches: Vec<BoundLaunch<'a>>,
}

/// A launch as any host would make it.
pub struct Call<'a> {
    pub launch: &'a Launch,
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub geometry: Geometry,
    /// The bytes of each parameter, with zeros for addresses.
    pub params: Vec<Vec<u8>>,
}

impl<'a> BoundPlan<'a> {
    /// The launches that are not skipped, for their first architecture.
    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        let addresses = vec![0; self.plan.buffers.len()];
        self.launches
            .iter()
            .filter_map(move |BoundLaunch { launch, variants }| {
                let Variant {
                    unit,
                    kernel,
                    shape,
                    params,
                    ..
                } = variants.first()?;
                let params = params
                    .iter()
                    .map(|param| param.with_addresses(&addresses))
                    .collect();
                Some(Call {
                    launch,
                    unit,
                    kernel,
                    geometry: shape.geometry,
                    params,
                })
            })
    }
}

#[derive(Debug)]
pub(crate) struct BoundLaunch<'a> {
    pub launch: &'a Launch,
    /// One for each architecture, as a signature may depend on it. None where the launch is skipped.
    pub variants: Vec<Variant<'a>>,
}

#[derive(Debug)]
pub(crate) struct Variant<'a> {
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub shape: Resolved,
    pub params: Vec<Packed>,
    pub variables: Vec<Access<'a>>,
}

/// Fails with every wrong launch of the plan at once.
pub fn bind<'a>(plan: &'a Plan, built: &Built<'a>) -> Result<BoundPlan<'a>, Failure> {
    let catalog = Catalog::new(built);
    let mut launches = Vec::new();
    let mut diagnostics = variables::check_tables(plan, built);
    for launch in &plan.launches {
        match bind_launch(plan, launch, &catalog, built) {
            Ok(variants) => launches.push(BoundLaunch { launch, variants }),
            Err(errors) => diagnostics.extend(errors),
        }
    }
    if diagnostics.is_empty() {
        Ok(BoundPlan { plan, launches })
    } else {
        Err(Failure {
            blame: Blame::Usage,
            diagnostics,
        })
    }
}

fn bind_launch<'a>(
    plan: &Plan,
    launch: &Launch,
    catalog: &Catalog<'a>,
    built: &Built<'a>,
) -> Result<Vec<Variant<'a>>, Vec<Diagnostic>> {
    let builds = catalog.find(launch).map_err(|error| vec![error])?;
    builds
        .iter()
        .map(|&(unit, kernel)| {
            let packed = arguments::pack(plan, launch, &kernel.signature)?;
            let shape = shape::resolve(launch, kernel, unit.arch, packed.dynamic_shared)
                .map_err(|error| vec![error])?;
            let variables =
                variables::accesses(plan, launch, unit, built).map_err(|error| vec![error])?;
            Ok(Variant {
                unit,
                kernel,
                shape,
                params: packed.params,
                variables,
            })
        })
        .collect()
}
