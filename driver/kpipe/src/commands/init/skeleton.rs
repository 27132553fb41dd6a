//! A pipeline file that launches each kernel once, with stand-in arguments that fit its signature.

use std::collections::HashMap;

use kpipe_formats::signature::{Kind, Layout, Param, Signature};
use kpipe_formats::source::{Language, Source};
use serde_json::Value;

const THREADS: u32 = 32;
const BUFFER_LEN: u32 = 4096;
/// A pointee's name, without its sign and its number of lanes, and the buffer type for it.
const ELEMENTS: [(&str, &str); 9] = [
    ("char", "8"),
    ("bool", "8"),
    ("short", "16"),
    ("long", "64"),
    ("int", "32"),
    ("__nv_bfloat", "bf16"),
    ("half", "f16"),
    ("float", "f32"),
    ("double", "f64"),
];

/// JSON's strings are TOML's too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub fn write(source: &Source, kernels: &[&Signature]) -> String {
    let mut tables = Tables::default();
    let launch = |kernel: &&Signature| {
        let is_overloaded = kernels
            .iter()
            .filter(|other| other.name == kernel.name)
            .count()
            > 1;
        let name = kernel
            .overload
            .as_deref()
            .filter(|_| is_overloaded)
            .unwrap_or(&kernel.name);
        let block = kernel.required_block.map_or(
            THREADS
                .min(kernel.max_threads.unwrap_or(THREADS))
                .to_string(),
            |block| format!("{block:?}"),
        );
        let arg = |param: &Param| {
            format!(
                "  {},  # {} {}\n",
                tables.value(param, &param.layout),
                param.spelling.escape_debug(),
                param.name.escape_debug()
            )
        };
        format!(
            "\n[[launch]]\nkernel = {}\ngrid = 1\nblock = {block}\nargs = [\n{}]\n",
            quoted(name),
            kernel.params.iter().map(arg).collect::<String>()
        )
    };
    let launches: String = kernels.iter().map(launch).collect();
    let language = Language::NAMES.iter().find(|(_, language)| {
        *language == source.language && Language::of_path(&source.files[0]) != Some(*language)
    });
    format!(
        "# The sizes and values are stand-ins. Give a launch `expect.BUFFER = [...]` to check its result.\n\n[[source]]\npath = {}\n{}{}{launches}",
        quoted(&glob::Pattern::escape(&source.name)),
        language
            .map(|(name, _)| format!("language = \"{name}\"\n"))
            .unwrap_or_default(),
        tables.text,
    )
}

/// Buffers and images. Parameters of one name and type share one.
#[derive(Default)]
struct Tables {
    text: String,
    bodies: HashMap<String, String>,
}

impl Tables {
    fn value(&mut self, param: &Param, layout: &Layout) -> String {
        let list = |items: Vec<String>| format!("[{}]", items.join(", "));
        match &layout.kind {
            Kind::Bool => "true".to_owned(),
            Kind::Float { .. } => "1.0".to_owned(),
            Kind::Untyped if layout.size > 8 => list(vec!["0".to_owned(); layout.size as usize]),
            Kind::Untyped if layout.size == 8 => self.buffer(param),
            Kind::Int { .. } | Kind::Untyped => "1".to_owned(),
            Kind::Pointer => self.buffer(param),
            Kind::Local { .. } => "{ local = 4096 }".to_owned(),
            Kind::Sampler => "{ addressing = \"clamp-to-edge\", filter = \"nearest\" }".to_owned(),
            Kind::Image { image, .. } => {
                let name = serde_json::to_value(image).unwrap_or_default().to_string();
                let size = vec![
                    THREADS;
                    ["1d", "2d", "3d"]
                        .iter()
                        .position(|axes| name.contains(axes))
                        .unwrap_or(1)
                        + 1
                ];
                let options = [("array", "layers = 1\n"), ("depth", "order = \"depth\"\n")];
                let more: String = options
                    .iter()
                    .filter(|(word, _)| name.contains(word))
                    .map(|(_, line)| *line)
                    .collect();
                self.table(
                    "image",
                    param,
                    format!("size = {size:?}\ntype = \"f32\"\n{more}"),
                )
            }
            Kind::Array { element, len } => {
                list((0..*len).map(|_| self.value(param, element)).collect())
            }
            Kind::Struct { fields } => list(
                fields
                    .iter()
                    .map(|field| self.value(param, &field.layout))
                    .collect(),
            ),
        }
    }

    fn buffer(&mut self, param: &Param) -> String {
        let words: Vec<_> = param
            .spelling
            .split(|c: char| !c.is_ascii_alphabetic() && c != '_')
            .collect();
        let is_named = |name: &str| {
            words.iter().any(|word| {
                word.trim_start_matches("__").trim_start_matches('u')
                    == name.trim_start_matches("__")
            })
        };
        let is_unsigned = words.iter().any(|word| word.starts_with('u'));
        let element = match ELEMENTS
            .iter()
            .find(|(name, _)| is_named(name))
            .map_or("32", |(_, element)| element)
        {
            bits if bits.starts_with(|c: char| c.is_ascii_digit()) => {
                format!("{}{bits}", if is_unsigned { 'u' } else { 'i' })
            }
            float => float.to_owned(),
        };
        self.table(
            "buffer",
            param,
            format!("type = \"{element}\"\nlen = {BUFFER_LEN}\n"),
        )
    }

    fn table(&mut self, kind: &str, param: &Param, body: String) -> String {
        let mut name: String = param
            .name
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
            .collect();
        while name.is_empty() || self.bodies.get(&name).is_some_and(|other| *other != body) {
            name += if name.is_empty() { "data" } else { "_" };
        }
        if self.bodies.insert(name.clone(), body.clone()).is_none() {
            self.text += &format!("\n[{kind}.{name}]\n{body}");
        }
        quoted(&name)
    }
}
