//! A pipeline in a folder of its own, whose sources are IR.

use std::path::Path;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::source::{Language, Passes, Source};
use toml::{Table, Value};

use super::REDUCED;
use crate::{copy, write};

/// The kernel that fails.
pub struct Target<'a> {
    pub source: &'a Source,
    pub arch: Arch,
    /// How many launches it takes to see it fail.
    pub launches: usize,
    /// Whether the launches keep every `save` and `expect`, for a test of the user's.
    pub keeps_checks: bool,
}

/// The source as IR, after only `passes`.
pub fn ir_of(
    pipeline: &Pipeline,
    source: &Source,
    arch: Arch,
    passes: &str,
) -> Result<String, Failure> {
    let passes = Passes {
        pipeline: Some(passes.to_owned()),
        plugins: Vec::new(),
    };
    let launched = pipeline
        .plan
        .launches
        .iter()
        .map(|launch| launch.kernel.clone())
        .collect();
    let (ir, mut diagnostics) =
        kpipe_build::run_passes(&pipeline.root, source, &passes, arch, launched)?;
    ir.ok_or_else(|| {
        let message = format!(
            "`{}` gives no IR, so there is nothing to reduce",
            source.name
        );
        diagnostics.push(Code::NotReducible.error(message));
        Failure {
            blame: Blame::Kernel,
            diagnostics,
        }
    })
}

/// Fills `folder` with all but the target's IR and the pipeline file, which it returns.
pub fn gather(pipeline: &Pipeline, target: &Target, folder: &Path) -> Result<Table, Failure> {
    let mut file: Table = pipeline.text.parse().map_err(|error: toml::de::Error| {
        let message = format!(
            "`{}` cannot be rewritten: {}",
            pipeline.file_name,
            error.message()
        );
        Failure::usage(
            Code::NotReducible
                .error(message)
                .help("move values past 2^63 into a data file"),
        )
    })?;
    file.insert(
        "target".to_owned(),
        table([("arch", target.arch.name().into())]),
    );
    if target.launches == 0 {
        file.retain(|key, _| ["target", "passes"].contains(&key));
    }
    if let Some(Value::Array(launches)) = file.get_mut("launch") {
        launches.truncate(target.launches);
        for (index, launch) in launches
            .iter_mut()
            .filter_map(Value::as_table_mut)
            .enumerate()
        {
            launch.retain(|key, _| {
                let is_last = index + 1 == target.launches;
                target.keeps_checks || (key != "save" && (key != "expect" || is_last))
            });
        }
    }

    let mut copies = 0;
    let mut keep = |written: &Path| {
        copies += 1;
        let name = format!(
            "inputs/{copies}-{}",
            written.file_name().unwrap_or_default().display()
        );
        copy(&pipeline.root.join(written), &folder.join(&name)).map(|()| Value::from(name))
    };
    let mut file = Value::Table(file);
    for path in data_paths(&mut file) {
        if let Some(original) = path
            .as_str()
            .and_then(|written| pipeline.data_files.get(written))
        {
            *path = keep(original)?;
        }
    }
    if let Some(plugins) = file
        .get_mut("passes")
        .and_then(|passes| passes.get_mut("plugins"))
    {
        *plugins = pipeline
            .passes
            .plugins
            .iter()
            .map(|plugin| keep(plugin))
            .collect::<Result<Vec<_>, _>>()?
            .into();
    }
    let mut sources = Vec::new();
    // Without earlier launches, the other sources play no part.
    for source in pipeline
        .sources
        .iter()
        .filter(|source| *source == target.source || target.launches > 1)
    {
        let path = match source.language {
            _ if source == target.source => REDUCED.to_owned(),
            Language::Ptx => format!("inputs/source-{}.ptx", sources.len()),
            _ => format!("inputs/source-{}.ll", sources.len()),
        };
        match source.language {
            _ if source == target.source => {}
            Language::Ptx => copy(&pipeline.root.join(&source.files[0]), &folder.join(&path))?,
            _ => write(
                &folder.join(&path),
                ir_of(pipeline, source, target.arch, "verify")?,
            )?,
        }
        let is_spent =
            |flag: &&String| flag.len() > 2 && (flag.starts_with("-D") || flag.starts_with("-I"));
        let flags: Vec<_> = source
            .flags
            .iter()
            .filter(|flag| !is_spent(flag))
            .cloned()
            .collect();
        sources.push(table([
            ("path", path.into()),
            ("name", source.name.as_str().into()),
            ("flags", flags.into()),
        ]));
    }
    let Value::Table(mut file) = file else {
        unreachable!("it was made from a table")
    };
    file.insert("source".to_owned(), sources.into());
    Ok(file)
}

pub fn table<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Table(
        entries
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    )
}

/// The value of every `file` key.
fn data_paths(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(data_paths).collect(),
        Value::Table(entries) => {
            let nested = entries.iter_mut();
            nested
                .flat_map(|(key, value)| {
                    if key == "file" && value.is_str() {
                        vec![value]
                    } else {
                        data_paths(value)
                    }
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Returns the pipeline without optimization that saves what the last launch checks, and the files that it
/// saves. `file` then expects those.
pub fn split_off_reference(file: &mut Table) -> (Table, Vec<String>) {
    fn last_launch(file: &mut Table) -> Option<&mut Table> {
        file.get_mut("launch")?
            .as_array_mut()?
            .last_mut()?
            .as_table_mut()
    }
    let mut saves = Table::new();
    let expectations =
        last_launch(file).and_then(|launch| launch.get_mut("expect")?.as_table_mut());
    for (index, (buffer, wanted)) in expectations.into_iter().flatten().enumerate() {
        let mut tolerance = wanted.as_table().cloned().unwrap_or_default();
        tolerance.retain(|key, _| ["ulp", "rtol", "atol"].contains(&key));
        let name = Value::from(format!("unoptimized-{index}.bin"));
        tolerance.insert("file".to_owned(), name.clone());
        *wanted = tolerance.into();
        saves.insert(buffer.clone(), name);
    }
    let saved = saves
        .values()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect();

    let mut reference = file.clone();
    reference.remove("passes");
    if let Some(launch) = last_launch(&mut reference) {
        launch.remove("expect");
        launch.insert("save".to_owned(), saves.into());
    }
    let sources = reference
        .get_mut("source")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    sources
        .filter_map(|source| source.get_mut("flags")?.as_array_mut())
        .for_each(|flags| flags.push("-O0".into()));
    (reference, saved)
}
