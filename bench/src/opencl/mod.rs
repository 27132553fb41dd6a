//! Runs a pipeline's launches through an OpenCL implementation, such as PoCL or Oclgrind.
//!
//! kpipe reads the file and packs the arguments; `host.py` makes the OpenCL calls. The implementation
//! compiles the sources itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use kpipe_device::{Built, Call};
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::plan::{Buffer, Launch, Shape, Value, Wanted};
use kpipe_formats::signature::{Kind, Param};
use kpipe_formats::source::Language;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::runner;

/// Debian's, which sees Debian's `python3-pyopencl`.
const PYTHON: &str = "/usr/bin/python3";

pub struct Run {
    pub pipeline: Pipeline,
    /// The platform's name and version.
    pub platform: String,
    /// One for each of the plan's launches.
    pub launches: Vec<Launched>,
}

pub struct Launched {
    /// From enqueueing the kernel to its end, for the fastest of the repeats.
    pub seconds: f64,
    /// By index, the buffers that the launch's `expect` and `save` name.
    pub contents: BTreeMap<usize, Vec<u8>>,
}

pub struct Host<'a> {
    pub kpipe: &'a Path,
    /// Part of the platform's name, in any case.
    pub platform: &'a str,
    /// How often the whole plan runs. PoCL compiles a kernel during its first launch.
    pub repeats: u32,
}

impl Host<'_> {
    pub fn run(&self, file: &Path) -> Result<Run> {
        #[derive(Deserialize)]
        struct Answer {
            platform: String,
            seconds: Vec<f64>,
        }

        let pipeline = Pipeline::read(file).map_err(first_error)?;
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        fs::write(
            folder.join("job.json"),
            self.job(file, &pipeline, folder)?.to_string(),
        )?;
        for (index, buffer) in pipeline.plan.buffers.iter().enumerate() {
            fs::write(folder.join(format!("{index}.in")), buffer.bytes.to_vec()?)?;
        }
        fs::write(folder.join("host.py"), include_str!("host.py"))?;
        // Oclgrind registers no platform, but wraps the program that uses it.
        let mut python = Command::new(if self.platform == "oclgrind" {
            "oclgrind"
        } else {
            PYTHON
        });
        python.args((self.platform == "oclgrind").then_some(PYTHON));
        let status = python
            .arg(folder.join("host.py"))
            .arg(folder)
            .current_dir(&pipeline.root)
            .status();
        ensure!(
            status.is_ok_and(|status| status.success()),
            "the OpenCL host failed; if a module or PoCL is missing, run \
             `scripts/install.sh python3-pyopencl pocl-opencl-icd`"
        );

        let answer: Answer = serde_json::from_slice(&fs::read(folder.join("answer.json"))?)?;
        let mut launches = Vec::new();
        for (number, (launch, seconds)) in pipeline
            .plan
            .launches
            .iter()
            .zip(answer.seconds)
            .enumerate()
        {
            let read = |index| {
                Ok((
                    index,
                    fs::read(folder.join(format!("{number}-{index}.out")))?,
                ))
            };
            launches.push(Launched {
                seconds,
                contents: results(launch).map(read).collect::<Result<_>>()?,
            });
        }
        Ok(Run {
            pipeline,
            platform: answer.platform,
            launches,
        })
    }

    /// What `host.py` reads. The kernels' signatures come from a build.
    fn job(&self, file: &Path, pipeline: &Pipeline, folder: &Path) -> Result<Json> {
        let out = folder.join("built");
        let mut build = Command::new(self.kpipe);
        build
            .arg("build")
            .arg(file)
            .args(["--stop-after", "ir", "--out"])
            .arg(&out);
        ensure!(
            runner::report(&mut build)?.ok,
            "kpipe cannot build {}",
            file.display()
        );
        let BuiltFolder {
            units,
            failed,
            left_out,
            ..
        } = BuiltFolder::read(&out).map_err(first_error)?;
        let built = Built {
            units: &units,
            failed: &failed,
            left_out: &left_out,
        };
        let bound = kpipe_device::bind(&pipeline.plan, &built).map_err(first_error)?;
        Ok(json!({
            "platform": self.platform,
            "repeats": self.repeats,
            "memory": pipeline.plan.buffers.iter().map(memory).collect::<Vec<_>>(),
            "launches": bound.calls().map(|call| launch(pipeline, &call)).collect::<Result<Vec<_>>>()?,
        }))
    }
}

fn first_error(failure: Failure) -> anyhow::Error {
    failure
        .diagnostics
        .into_iter()
        .next()
        .map_or(anyhow!("kpipe gave no reason"), Into::into)
}

fn results(launch: &Launch) -> impl Iterator<Item = usize> {
    let compared = launch
        .expectations
        .iter()
        .flat_map(|expectation| match expectation.wanted {
            Wanted::Buffer(other) => vec![expectation.buffer, other],
            Wanted::Bytes(_) => vec![expectation.buffer],
        });
    compared.chain(launch.saves.iter().map(|save| save.buffer))
}

fn memory(buffer: &Buffer) -> Json {
    buffer.image.as_ref().map_or(Json::Null, |image| {
        json!({ "extent": image.extent(), "order": image.order as u32, "type": image.channel as u32 })
    })
}

fn launch(pipeline: &Pipeline, call: &Call) -> Result<Json> {
    let source = pipeline
        .sources
        .iter()
        .find(|source| source.name == call.unit.source);
    let source = source
        .filter(|source| source.language == Language::OpenCl)
        .with_context(|| format!("`{}` is not OpenCL C", call.unit.source))?;
    let (grid, block) = (call.geometry.grid, call.geometry.block);
    let (axes, offset) = match &call.launch.shape {
        Shape::Grid { grid, block } => (grid.len().max(block.len()), None),
        Shape::Range { global, offset, .. } => (global.len(), offset.as_ref()),
    };
    let params = call.kernel.signature.params.iter().zip(&call.params);
    let args = call
        .launch
        .args
        .iter()
        .zip(params)
        .map(|(arg, (param, bytes))| argument(&arg.value, param, bytes));
    Ok(json!({
        "files": source.files,
        "flags": source.flags,
        "kernel": call.kernel.signature.name,
        "global_size": (0..axes).map(|axis| u64::from(grid[axis]) * u64::from(block[axis])).collect::<Vec<_>>(),
        "local_size": block[..axes],
        "offset": offset,
        "args": args.collect::<Vec<_>>(),
        "results": results(call.launch).collect::<Vec<_>>(),
    }))
}

fn argument(value: &Value, param: &Param, bytes: &[u8]) -> Json {
    match (value, &param.layout.kind) {
        (Value::Buffer(index), Kind::Image { image, .. }) => {
            json!({ "memory": index, "image": image })
        }
        (Value::Buffer(index), _) => json!({ "memory": index }),
        (Value::Local { bytes }, _) => json!({ "local": bytes }),
        (Value::Sampler(sampler), _) => json!({ "sampler": sampler.flags() }),
        (Value::Null, _) => json!({}),
        _ => json!({ "bytes": bytes }),
    }
}
