//! `__device__` and `__constant__` variables become buffers, and a launch's `set` becomes a launch that copies.

use kpipe_formats::element::ElementType;
use kpipe_formats::plan::{Setting, Value};

use super::document::{entry, key, list, string};
use super::{COPIER_FILE, Rewriter, arguments};
use crate::interface::{Parameter, Variable};

fn contents(name: &str, element: ElementType, size: u64, bytes: Option<&[u8]>) -> String {
    let contents = match bytes {
        Some(bytes) => {
            let elements = bytes.chunks(element.size());
            format!(
                "data = {}",
                list(elements.map(|it| arguments::element(element, it)))
            )
        }
        None => format!("len = {}", size / element.size() as u64),
    };
    format!(
        "[buffer.{}]\ntype = \"{}\"\n{contents}",
        key(name),
        element.name()
    )
}

impl<'a> Rewriter<'a> {
    /// One that some translated kernel of the source takes.
    fn variable(&self, source: &str, name: &str) -> Option<&'a Variable> {
        let kernels = &self.translation_of(source)?.translation.kernels;
        kernels
            .iter()
            .flat_map(|it| &it.parameters)
            .find_map(|parameter| match parameter {
                Parameter::Variable(variable) if variable.name == name => Some(variable),
                _ => None,
            })
    }

    fn new_buffer_name(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names
            .find(|name| self.buffer_names.insert(name.clone()))
            .unwrap_or_default()
    }

    /// The buffer that stands for a source's variable. Each source has its own.
    pub(super) fn buffer_for(&mut self, source: &str, name: &str) -> Option<String> {
        let mut known = self.variables.iter();
        if let Some(known) = known.find(|it| it.source == source && it.name == name) {
            return Some(known.buffer.clone());
        }
        let variable = self.variable(source, name)?;
        let buffer = self.new_buffer_name(name);
        let mut declared = self.pipeline.plan.buffers.iter();
        let declared = declared.find(|it| it.variable.is_some() && it.name == name);
        let is_given = declared
            .and_then(|it| it.variable.as_ref())
            .is_some_and(|it| it.has_contents);
        let element = declared.map_or(variable.element, |it| it.element);
        self.tables
            .push(match entry(entry(Some(self.top), "variable"), name) {
                Some(table) if is_given => self
                    .copier
                    .table(&format!("buffer.{}", key(&buffer)), table),
                _ => contents(&buffer, element, variable.size, variable.bytes.as_deref()),
            });
        self.variables.push(super::VariableBuffer {
            source: source.to_owned(),
            name: name.to_owned(),
            buffer: buffer.clone(),
        });
        Some(buffer)
    }

    pub(super) fn set(&mut self, source: &str, setting: &Setting) -> Option<()> {
        let name = &setting.variable;
        let (variable, target) = (self.variable(source, name)?, self.buffer_for(source, name)?);
        let origin = match setting.value {
            Value::Buffer(index) => self.pipeline.plan.buffers[index].name.clone(),
            ref value => {
                let mut units = self.units.iter().filter(|unit| unit.source == source);
                let bytes =
                    arguments::pack(&units.find_map(|unit| unit.variable(name))?.layout(), value);
                let origin = self.new_buffer_name(&format!("{name}_value"));
                self.tables.push(contents(
                    &origin,
                    variable.element,
                    variable.size,
                    Some(&bytes),
                ));
                origin
            }
        };
        self.launches.push(format!(
            "[[launch]]\nname = {}\nsource = {}\nkernel = \"set_variable\"\nglobal = {}\nargs = {}",
            string(&format!("set {name}")),
            string(COPIER_FILE),
            variable.size,
            list([string(&target), string(&origin)]),
        ));
        self.count += 1;
        self.copies = true;
        Some(())
    }
}
