//! Writes a piglit program as a pipeline file, with its source and buffers beside it.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use toml::{Table, Value};

use crate::argument::{Argument, Data};
use crate::header::{Program, Test};

/// Some programs read or write a little past their buffers, which kpipe would report.
const PADDING: usize = 1024;
/// Fills a buffer that is only written, so that a store left out can't pass for a zero.
const UNWRITTEN: u8 = 0xa5;

/// The file in which a test's launch saves an argument.
pub fn saved_file(test: usize, argument: usize) -> String {
    format!("{}.out", buffer_name(test, argument))
}

fn buffer_name(test: usize, argument: usize) -> String {
    format!("test{test}_arg{argument}")
}

/// Writes `pipeline.toml` with a launch for each of the given tests.
pub fn write(folder: &Path, program: &Program, tests: &[usize]) -> Result<()> {
    fs::write(folder.join("program.cl"), &program.source)?;
    let mut flags = program.build_options.clone();
    if let Some(version @ 20..) = program.oldest_version {
        flags.insert(0, format!("-cl-std=CL{}.{}", version / 10, version % 10));
    }
    let mut buffers = Table::new();
    let launches = (tests.iter())
        .map(|&number| launch(folder, number, &program.tests[number], &mut buffers))
        .collect::<Result<Vec<_>>>()?;

    let source = table([("path", "program.cl".into()), ("flags", flags.into())]);
    let mut pipeline = table([("source", vec![source].into())]);
    if !launches.is_empty() {
        pipeline.extend(table([("buffer", buffers.into()), ("launch", launches.into())]));
    }
    Ok(fs::write(folder.join("pipeline.toml"), pipeline.to_string())?)
}

fn launch(folder: &Path, number: usize, test: &Test, buffers: &mut Table) -> Result<Table> {
    let mut args = Vec::new();
    let mut saves = Table::new();
    let count = test.inputs.keys().chain(test.outputs.keys()).max().map_or(0, |last| last + 1);
    for index in 0..count {
        let output = match test.outputs.get(&index) {
            Some(Argument::Buffer(data)) => Some(data),
            _ => None,
        };
        let mut bytes = match (test.inputs.get(&index), output) {
            (Some(Argument::Value(data)), None) => {
                args.push(value(data));
                continue;
            }
            (Some(Argument::Local { bytes }), None) => {
                args.push(table([("local", i64::try_from(*bytes)?.into())]).into());
                continue;
            }
            (Some(Argument::Buffer(data)), _) => data.bytes(),
            (None | Some(Argument::Local { .. }), Some(output)) => vec![UNWRITTEN; output.size()],
            _ => {
                bail!("argument {index} of `{}` is missing, or is of a kind that can't be written", test.name)
            }
        };
        bytes.resize(bytes.len().max(output.map_or(0, Data::size)) + PADDING, 0);

        let name = buffer_name(number, index);
        let file = format!("{name}.in");
        fs::write(folder.join(&file), bytes)?;
        buffers.insert(name.clone(), table([("type", "u8".into()), ("file", file.into())]).into());
        if output.is_some() {
            saves.insert(name.clone(), saved_file(number, index).into());
        }
        args.push(name.into());
    }

    let mut launch = table([("name", test.name.as_str().into()), ("kernel", test.kernel.as_str().into())]);
    for (key, sizes) in [("global", Some(test.global)), ("local", test.local), ("offset", test.offset)] {
        launch.extend(sizes.map(|sizes| (key.to_owned(), sizes[..test.dimensions].to_vec().into())));
    }
    launch.extend(table([("args", args.into()), ("save", saves.into())]));
    Ok(launch)
}

fn value(data: &Data) -> Value {
    // TOML's integers are signed, and kpipe takes a negative one for the `ulong` with the same bits.
    let scalar =
        |&bits: &u64| data.scalar.float(bits).map_or((data.scalar.rank(bits) as i64).into(), Value::Float);
    match data.values.as_slice() {
        [only] => scalar(only),
        values => Value::Array(values.iter().map(scalar).collect()),
    }
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
