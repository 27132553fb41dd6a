//! Writes a piglit program as a pipeline file, with its source and buffers beside it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use toml::{Table, Value};

use crate::argument::{Argument, Data, Properties};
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
    if let (Some(version @ 20..), _) | (_, Some(version @ ..12)) =
        (program.oldest_version, program.newest_version)
    {
        flags.insert(0, format!("-cl-std=CL{}.{}", version / 10, version % 10));
    }
    let (mut buffers, mut images) = (Table::new(), Table::new());
    let launches = (tests.iter())
        .map(|&number| {
            launch(
                folder,
                number,
                &program.tests[number],
                &mut buffers,
                &mut images,
            )
        })
        .collect::<Result<Vec<_>>>()?;

    let source = table([("path", "program.cl".into()), ("flags", flags.into())]);
    let mut pipeline = table([("source", vec![source].into())]);
    if !launches.is_empty() {
        pipeline.extend(table([
            ("buffer", buffers.into()),
            ("image", images.into()),
            ("launch", launches.into()),
        ]));
    }
    Ok(fs::write(
        folder.join("pipeline.toml"),
        pipeline.to_string(),
    )?)
}

fn launch(
    folder: &Path,
    number: usize,
    test: &Test,
    buffers: &mut Table,
    images: &mut Table,
) -> Result<Table> {
    let mut args = Vec::new();
    let mut saves = Table::new();
    let count = test
        .inputs
        .keys()
        .chain(test.outputs.keys())
        .max()
        .map_or(0, |last| last + 1);
    for index in 0..count {
        if let Some(Argument::Image { pixels, properties }) =
            test.inputs.get(&index).or(test.outputs.get(&index))
        {
            let name = buffer_name(number, index);
            let file = format!("{name}.in");
            let is_input = test.inputs.contains_key(&index);
            fs::write(
                folder.join(&file),
                if is_input {
                    pixels.bytes()
                } else {
                    vec![UNWRITTEN; pixels.size()]
                },
            )?;
            images.insert(name.clone(), image(properties, file)?.into());
            if test.outputs.contains_key(&index) {
                saves.insert(name.clone(), saved_file(number, index).into());
            }
            args.push(name.into());
            continue;
        }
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
            (Some(Argument::Sampler(properties)), None) => {
                args.push(sampler(properties)?.into());
                continue;
            }
            (Some(Argument::Buffer(data)), _) => data.bytes(),
            (None | Some(Argument::Local { .. }), Some(output)) => vec![UNWRITTEN; output.size()],
            _ => {
                bail!(
                    "argument {index} of `{}` is missing, or is of a kind that can't be written",
                    test.name
                )
            }
        };
        bytes.resize(bytes.len().max(output.map_or(0, Data::size)) + PADDING, 0);

        let name = buffer_name(number, index);
        let file = format!("{name}.in");
        fs::write(folder.join(&file), bytes)?;
        buffers.insert(
            name.clone(),
            table([("type", "u8".into()), ("file", file.into())]).into(),
        );
        if output.is_some() {
            saves.insert(name.clone(), saved_file(number, index).into());
        }
        args.push(name.into());
    }

    let mut launch = table([
        ("name", test.name.as_str().into()),
        ("kernel", test.kernel.as_str().into()),
    ]);
    for (key, sizes) in [
        ("global", Some(test.global)),
        ("local", test.local),
        ("offset", test.offset),
    ] {
        launch
            .extend(sizes.map(|sizes| (key.to_owned(), sizes[..test.dimensions].to_vec().into())));
    }
    launch.extend(table([("args", args.into()), ("save", saves.into())]));
    Ok(launch)
}

/// In lower case and with hyphens, as kpipe spells its words.
fn property(properties: &Properties, key: &str) -> Result<String> {
    Ok(properties
        .get(key)
        .with_context(|| format!("`{key}` is missing"))?
        .to_lowercase()
        .replace('_', "-"))
}

fn image(properties: &Properties, file: String) -> Result<Table> {
    let size: Vec<i64> = vec![
        property(properties, "image_width")?.parse()?,
        property(properties, "image_height")?.parse()?,
    ];
    let renamings = [
        ("unsigned-int", "u"),
        ("signed-int", "i"),
        ("-int", ""),
        ("half-float", "f16"),
        ("float", "f32"),
    ];
    let channel = property(properties, "image_channel_data_type")?;
    let channel = renamings
        .iter()
        .fold(channel, |name, (from, to)| name.replace(from, to));
    let order = property(properties, "image_channel_order")?;
    Ok(table([
        ("size", size.into()),
        ("order", order.into()),
        ("type", channel.into()),
        ("file", file.into()),
    ]))
}

fn sampler(properties: &Properties) -> Result<Table> {
    Ok(table([
        (
            "normalized",
            matches!(&*property(properties, "normalized_coords")?, "1" | "true").into(),
        ),
        (
            "addressing",
            property(properties, "addressing_mode")?.into(),
        ),
        ("filter", property(properties, "filter_mode")?.into()),
    ]))
}

fn value(data: &Data) -> Value {
    // TOML's integers are signed, and kpipe takes a negative one for the `ulong` with the same bits.
    let scalar = |&bits: &u64| {
        data.scalar
            .float(bits)
            .map_or((data.scalar.rank(bits) as i64).into(), Value::Float)
    };
    match data.values.as_slice() {
        [only] => scalar(only),
        values => Value::Array(values.iter().map(scalar).collect()),
    }
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
