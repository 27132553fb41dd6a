//! Finds the `__constant__` and `__device__` variables that a pipeline file names, and checks their types.

use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::plan::{Buffer, ElementType, Launch, Plan, Setting, Value, Wanted};
use kpipe_formats::signature::{Kind, Layout};
use kpipe_formats::text::{count, suggest};
use kpipe_formats::unit::{Unit, Variable};

use super::arguments::{self, Packed};
use super::lookup::Suggestions;
use super::{BoundPlan, Built};
use kpipe_formats::code::Code;

/// What a launch does with one variable.
#[derive(Debug)]
pub(crate) struct Access<'a> {
    pub unit: &'a Unit,
    pub variable: &'a Variable,
    pub action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Set(Packed),
    /// Gives it the current contents of this buffer.
    CopyFrom(usize),
    /// `expect` or `save` reads it as this one of the plan's buffers.
    ReadAs(usize),
}

/// Refuses each `[variable.NAME]` that names none, or one of another type.
pub(super) fn check_tables(
    plan: &Plan,
    built: &Built<'_>,
    suggestions: &Suggestions,
) -> Vec<Diagnostic> {
    let check = |buffer: &Buffer| {
        let location = &buffer.variable.as_ref()?.location;
        let found: Vec<_> = built
            .units
            .iter()
            .filter_map(|unit| unit.variable(&buffer.name))
            .collect();
        if found.is_empty() && is_whole(built) {
            return Some(unknown(
                &buffer.name,
                "no kernel",
                built.units.iter(),
                location,
                suggestions,
            ));
        }
        found
            .into_iter()
            .find_map(|variable| check_contents(variable, buffer, location).err())
    };
    plan.buffers.iter().filter_map(check).collect()
}

/// The variables may be any of the program that `own` belongs to.
pub(super) fn accesses<'a>(
    bound: &BoundPlan,
    launch: &Launch,
    own: &'a Unit,
    built: &Built<'a>,
    suggestions: &Suggestions,
) -> Result<Vec<Access<'a>>, Diagnostic> {
    let plan = bound.plan;
    let siblings = || {
        built.units.iter().filter(|unit| {
            unit.source == own.source && unit.arch.capability() == own.arch.capability()
        })
    };
    let find = |name: &str, location: &Location| {
        let found = [own]
            .into_iter()
            .chain(siblings())
            .find_map(|unit| Some((unit, unit.variable(name)?)));
        found.ok_or_else(|| {
            unknown(
                name,
                &format!("no kernel of `{}`", own.source),
                siblings(),
                location,
                suggestions,
            )
        })
    };
    let mut accesses = Vec::new();
    for setting in &launch.settings {
        match find(&setting.variable, &setting.location) {
            Ok((unit, variable)) => accesses.push(Access {
                unit,
                variable,
                action: set(bound, variable, setting)?,
            }),
            Err(error) if is_whole(built) => return Err(error),
            Err(_) => {}
        }
    }
    let mut read: Vec<_> = launch
        .saves
        .iter()
        .map(|save| (save.buffer, &save.location))
        .collect();
    for expectation in &launch.expectations {
        read.push((expectation.buffer, &expectation.location));
        if let Wanted::Buffer(other) = expectation.wanted {
            read.push((other, &expectation.location));
        }
    }
    for (buffer, location) in read
        .into_iter()
        .filter(|(buffer, _)| plan.buffers[*buffer].variable.is_some())
    {
        let (unit, variable) = find(&plan.buffers[buffer].name, location)?;
        accesses.push(Access {
            unit,
            variable,
            action: Action::ReadAs(buffer),
        });
    }
    Ok(accesses)
}

/// Otherwise a name may be that of a variable whose kernels were not built.
fn is_whole(built: &Built<'_>) -> bool {
    built.failed.is_empty() && built.left_out.is_empty()
}

fn set(bound: &BoundPlan, variable: &Variable, setting: &Setting) -> Result<Action, Diagnostic> {
    let plan = bound.plan;
    match setting.value {
        Value::Buffer(index)
            if variable.layout().kind != Kind::Pointer
                && plan.buffers[index].variable.is_none() =>
        {
            check_contents(variable, &plan.buffers[index], &setting.location)
                .map(|()| Action::CopyFrom(index))
        }
        _ => arguments::pack_setting(&bound.slots, &variable.layout(), setting).map(Action::Set),
    }
}

fn check_contents(
    variable: &Variable,
    buffer: &Buffer,
    location: &Location,
) -> Result<(), Diagnostic> {
    let problem = if variable.size != buffer.bytes.size() as u64 {
        format!("has {}", count(variable.size as usize, "byte"))
    } else if !may_hold(&variable.layout(), buffer.element) {
        "is declared with another type".to_owned()
    } else {
        return Ok(());
    };
    let message = format!(
        "the source's variable `{}` {problem}, but {} is {} of `{}`",
        variable.name,
        buffer.label(),
        count(buffer.elements(), "element"),
        buffer.element
    );
    Err(Code::VariableType.error(message).at(location.clone()))
}

/// Whether some part has that type. Signs don't count, and bytes suit anything.
fn may_hold(layout: &Layout, element: ElementType) -> bool {
    use ElementType::{Bf16, F16, F32, F64, U8};
    match &layout.kind {
        _ if element == U8 => true,
        Kind::Array { element: inner, .. } => may_hold(inner, element),
        Kind::Struct { fields } => fields.iter().any(|field| may_hold(&field.layout, element)),
        Kind::Float { format } => format.element() == element,
        Kind::Untyped => true,
        _ => layout.size as usize == element.size() && !matches!(element, F16 | Bf16 | F32 | F64),
    }
}

fn unknown<'a>(
    name: &str,
    nobody: &str,
    units: impl Iterator<Item = &'a Unit>,
    location: &Location,
    suggestions: &Suggestions,
) -> Diagnostic {
    let error = Code::UnknownVariable
        .error(format!(
            "{nobody} uses a variable `{name}` that the host can reach"
        ))
        .at(location.clone())
        .note("one that is `static` is out of reach, unless the file's host code uses it");
    if !suggestions.take() {
        return error;
    }
    let names = units
        .flat_map(|unit| &unit.variables)
        .map(|variable| variable.name.as_str());
    let names: Vec<_> = names.filter(|name| !name.starts_with("__kpipe")).collect();
    error.help(suggest(name, "variables", &names))
}
