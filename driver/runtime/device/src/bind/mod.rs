//! Matches each launch with its kernel, and checks it, before anything is launched.

pub(crate) mod arguments;
mod lookup;
pub(crate) mod parts;
pub(crate) mod shape;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub(crate) use arguments::Packed;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::fp8::Fp8;
use kpipe_formats::launch::LaunchOptions;
use kpipe_formats::plan::{Extensions, Launch, Plan, Tolerance, Value};
use kpipe_formats::unit::{FailedKernel, Kernel, Unit};
use lookup::{Catalog, Wanted};
pub(crate) use shape::Resolved;
pub(crate) use variables::{Access, Action};

use crate::call::{Callee, CheckedCall, Declared, Role, Slot, Wording, view_noun};
use crate::compare::Differences;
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
    /// One for each of the plan's buffers, and then one for each view.
    pub(crate) slots: Vec<Slot>,
    /// The buffer of each view.
    pub(crate) viewed: Vec<usize>,
    narrow_floats: BTreeMap<usize, Fp8>,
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
    /// Ready to compare two contents of one of the plan's buffers.
    pub(crate) fn differences(&self, buffer: usize, tolerance: Tolerance) -> Differences {
        let narrow = self.narrow_floats.get(&buffer).copied();
        Differences::of(&self.plan.buffers[buffer], narrow, tolerance)
    }

    /// One of the plan's launches, in which each argument that is a view has a slot of its own.
    fn with_views(&mut self, index: usize, extensions: &Extensions) -> Cow<'a, Launch> {
        let mut launch = Cow::Borrowed(&self.plan.launches[index]);
        for (&(_, argument), view) in extensions.views.range((index, 0)..(index + 1, 0)) {
            if let Some(Value::Buffer(slot)) = launch
                .to_mut()
                .args
                .get_mut(argument)
                .map(|arg| &mut arg.value)
            {
                let buffer = std::mem::replace(slot, self.slots.len());
                let label = self.plan.buffers[buffer].label();
                let description = format!("{} of {label}", view_noun(view));
                self.slots
                    .push(Slot::new(label, description, Role::View(view.clone())));
                self.viewed.push(buffer);
            }
        }
        launch
    }

    /// The launches that are not skipped, for their first architecture.
    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        let blanks = vec![Vec::new(); self.slots.len()];
        self.launches
            .iter()
            .filter_map(move |BoundLaunch { launch, variants }| {
                let CheckedCall {
                    unit,
                    kernel,
                    shape,
                    params,
                    ..
                } = &variants.first()?.call;
                let params = params.iter().map(|param| param.filled(&blanks)).collect();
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
    pub call: CheckedCall<'a>,
    pub variables: Vec<Access<'a>>,
}

/// Fails with every wrong launch of the plan at once.
pub fn bind<'a>(plan: &'a Plan, built: &Built<'a>) -> Result<BoundPlan<'a>, Failure> {
    bind_extended(plan, &Extensions::default(), built)
}

/// [`bind`], for a plan with extensions.
pub fn bind_extended<'a>(
    plan: &'a Plan,
    extensions: &Extensions,
    built: &Built<'a>,
) -> Result<BoundPlan<'a>, Failure> {
    let catalog = Catalog::new(built);
    let mut bound = BoundPlan {
        plan,
        slots: plan.buffers.iter().map(Slot::of).collect(),
        narrow_floats: extensions.narrow_floats.clone(),
        viewed: Vec::new(),
        launches: Vec::new(),
    };
    let mut diagnostics = variables::check_tables(plan, built, &catalog.suggestions);
    for (index, launch) in plan.launches.iter().enumerate() {
        let seen = bound.with_views(index, extensions);
        match bind_launch(&bound, &seen, extensions.launch(index), &catalog, built) {
            Ok(variants) => bound.launches.push(BoundLaunch { launch, variants }),
            Err(errors) => diagnostics.extend(errors),
        }
    }
    if diagnostics.is_empty() {
        Ok(bound)
    } else {
        Err(Failure {
            blame: Blame::Usage,
            diagnostics,
        })
    }
}

fn bind_launch<'a>(
    bound: &BoundPlan,
    launch: &Launch,
    options: LaunchOptions,
    catalog: &Catalog<'a>,
    built: &Built<'a>,
) -> Result<Vec<Variant<'a>>, Vec<Diagnostic>> {
    let wanted = Wanted {
        kernel: &launch.kernel,
        source: launch.source.as_deref(),
        location: &launch.location,
    };
    let builds = catalog.find(&wanted).map_err(|error| vec![error])?;
    let mut variants = Vec::new();
    for &(unit, kernel) in builds {
        let callee = Callee::new(unit, kernel, Declared::of(unit, kernel));
        let call = callee.check(launch, options, &bound.slots, Wording::PipelineFile)?;
        let variables = variables::accesses(bound, launch, unit, built, &catalog.suggestions)
            .map_err(|error| vec![error])?;
        variants.push(Variant { call, variables });
    }
    Ok(variants)
}

/// The first build of the kernel that a launch would mean by `name`. `None` if it failed or was left out.
pub fn find_kernel<'a>(
    built: &Built<'a>,
    name: &str,
) -> Result<Option<(&'a Unit, &'a Kernel)>, Diagnostic> {
    let wanted = Wanted {
        kernel: name,
        source: None,
        location: &Location::default(),
    };
    Ok(Catalog::new(built).find(&wanted)?.first().copied())
}
