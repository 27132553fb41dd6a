//! `kpipe init`: starts a project, or writes a pipeline file for a source that exists.

mod skeleton;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use kpipe_build::{Request, Task};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::pipeline::FILE_NAME;
use kpipe_formats::source::{Language, Stage};

use crate::building;
use crate::flags::{self, LanguageFlag};
use crate::output::Console;

const PIPELINE: &str = include_str!("../../../templates/saxpy.toml");

#[derive(clap::Args)]
pub struct Args {
    /// A source whose kernels to launch [default: write a small example]
    source: Option<PathBuf>,
    /// opencl or cuda [default: by the source's extension, else opencl]
    #[arg(long, short = 'x', value_parser = flags::language)]
    language: Option<Language>,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let files = match &args.source {
        Some(file) => vec![(FILE_NAME, describe(file, args.language, console)?)],
        None => {
            let (name, text) = match args.language.unwrap_or(Language::OpenCl) {
                Language::OpenCl => ("saxpy.cl", include_str!("../../../templates/saxpy.cl")),
                Language::Cuda => ("saxpy.cu", include_str!("../../../templates/saxpy.cu")),
                Language::Llvm | Language::Ptx => {
                    let error = Code::Usage.error("the example comes in `opencl` and `cuda` only");
                    return Err(Failure::usage(
                        error.help("name an IR or PTX file to get a pipeline file for it"),
                    ));
                }
            };
            vec![
                (FILE_NAME, PIPELINE.replace("SOURCE", name)),
                (name, text.to_owned()),
            ]
        }
    };
    // All or none, so look at all first.
    if let Some((name, _)) = files
        .iter()
        .find(|(name, _)| Path::new(name).symlink_metadata().is_ok())
    {
        let error =
            Code::FileExists.error(format!("`{name}` exists, and `init` overwrites nothing"));
        return Err(Failure::usage(
            error.help("move it away, or start in another folder"),
        ));
    }
    for (name, text) in &files {
        File::create_new(name)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| {
                Failure::usage(Code::WriteFailed.error(format!("can't write `{name}`: {error}")))
            })?;
    }
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    console.guard.protect(Role::Code, &names);
    console.text(&format!("Wrote {}. Next: `kpipe run`", names.join(" and ")));
    Ok(())
}

fn describe(
    file: &Path,
    language: Option<Language>,
    console: &mut Console,
) -> Result<String, Failure> {
    let source = building::source(file, &LanguageFlag { language }, &[], console)?;
    let mut request = Request::new(
        building::current_folder()?,
        vec![source.clone()],
        building::native_arch(),
    );
    request.stop_after = Stage::Ir;
    request.jobs = flags::cores();
    let output = console
        .compile(|compiler| compiler.build(&Task::new(&request)))?
        .output;
    let kernels: Vec<_> = output
        .units
        .iter()
        .flat_map(|unit| &unit.kernels)
        .map(|kernel| &kernel.signature)
        .collect();
    console.diagnose(Blame::Kernel, output.diagnostics);
    if kernels.is_empty() {
        let message = format!(
            "`{}` has no kernel that builds, so no pipeline file was written",
            source.name
        );
        return Err(Failure::kernel(Code::NoKernels.error(message)));
    }
    Ok(skeleton::write(&source, &kernels))
}
