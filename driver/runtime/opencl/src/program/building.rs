//! Builds, compiles and links programs. Each call returns when its work is done.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use kpipe_build::{Compiler, MemoryFile};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::source::Stage;
use opencl_sys::*;

use super::recipe::{CompiledObject, Recipe};
use super::{Contents, Executable, Program, State, options};
use crate::c::{In, ObjectCallback, Out, Text, UserData};
use crate::context::Context;
use crate::handle::{Object, Raw, hand_out};
use crate::{Result, device, lock, report, require};

struct Outcome {
    /// Nothing after an error.
    contents: Contents,
    log: String,
    has_bad_options: bool,
}

impl Outcome {
    fn new(
        recipe: &Recipe,
        made: std::result::Result<(Contents, Vec<Diagnostic>), Failure>,
    ) -> Self {
        let (contents, diagnostics) = made.unwrap_or_else(|failure| {
            // Many hosts show no log, and a missing tool is no fault of their source.
            if failure.blame == Blame::Missing {
                report::tell(failure.diagnostics.clone());
            }
            (Contents::Nothing, failure.diagnostics)
        });
        let has_failed = diagnostics.iter().any(Diagnostic::is_error);
        Self {
            contents: if has_failed {
                Contents::Nothing
            } else {
                contents
            },
            log: recipe.log(&diagnostics),
            has_bad_options: diagnostics.iter().any(|it| it.is(Code::BadFlag)),
        }
    }

    fn of_executable(recipe: &Recipe, context: &Context) -> Self {
        let outline = recipe.with_task(Stage::Ptx, &[], Compiler::outline);
        let made = outline.map(|outline| {
            let mut diagnostics = outline.diagnostics.clone();
            let executable = Executable::new(recipe.clone(), outline, context);
            diagnostics.extend(executable.judge());
            (Contents::Executable(Arc::new(executable)), diagnostics)
        });
        Self::new(recipe, made)
    }

    /// The objects are linked only to see that they can be.
    fn of_library(objects: Vec<CompiledObject>) -> Self {
        let recipe = Recipe::of_link(&objects);
        let outline = recipe.with_task(Stage::Ptx, &[], Compiler::outline);
        Self::new(
            &recipe,
            outline.map(|it| (Contents::Library(objects), it.diagnostics)),
        )
    }
}

impl Program {
    /// Gives the contents so far.
    fn begin(&self) -> Result<Contents> {
        let mut state = lock(&self.state);
        let is_free =
            state.status != CL_BUILD_IN_PROGRESS && self.kernels.load(Ordering::Acquire) == 0;
        require(is_free, CL_INVALID_OPERATION)?;
        state.status = CL_BUILD_IN_PROGRESS;
        Ok(state.contents.clone())
    }

    /// `errors` are those for bad options, and for any other failure.
    fn end(&self, options: Option<String>, outcome: Outcome, errors: [cl_int; 2]) -> Result<()> {
        let has_failed = matches!(outcome.contents, Contents::Nothing);
        *lock(&self.state) = State {
            status: if has_failed {
                CL_BUILD_ERROR
            } else {
                CL_BUILD_SUCCESS
            },
            options: options.unwrap_or_default(),
            log: outcome.log,
            contents: outcome.contents,
            binary: None,
        };
        require(!outcome.has_bad_options, errors[0])?;
        require(!has_failed, errors[1])
    }
}

pub fn build(
    program: Raw,
    count: u32,
    devices: In<Raw>,
    options: Text,
    callback: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = program.get::<Program>()?;
    device::check_list(count, devices)?;
    let (listener, options) = (callback.optional(data)?, options.string());
    let outcome = match (program.begin()?, &program.source) {
        (_, Some(source)) => Outcome::of_executable(
            &Recipe::of_source(source, options.as_deref()),
            &program.context,
        ),
        (contents, None) => match contents.clone().objects() {
            Some(objects) => Outcome::of_executable(&Recipe::of_link(&objects), &program.context),
            None => Outcome {
                contents,
                log: String::new(),
                has_bad_options: false,
            },
        },
    };
    let result = program.end(
        options,
        outcome,
        [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE],
    );
    listener(program.raw());
    result
}

fn read_headers(count: u32, programs: In<Raw>, names: In<Text>) -> Result<Vec<MemoryFile>> {
    let is_sound = programs.is_null() == (count == 0) && names.is_null() == (count == 0);
    require(is_sound, CL_INVALID_VALUE)?;
    let header = |index| {
        let program = programs.at(index).unwrap_or_default().get::<Program>()?;
        let name = names
            .at(index)
            .and_then(Text::string)
            .ok_or(CL_INVALID_VALUE)?;
        Ok(MemoryFile::new(
            name,
            program.source.clone().ok_or(CL_INVALID_OPERATION)?,
        ))
    };
    (0..count as usize).map(header).collect()
}

pub fn compile(
    program: Raw,
    count: u32,
    devices: In<Raw>,
    options: Text,
    header_count: u32,
    headers: In<Raw>,
    header_names: In<Text>,
    callback: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = program.get::<Program>()?;
    device::check_list(count, devices)?;
    let headers = read_headers(header_count, headers, header_names)?;
    let (listener, options) = (callback.optional(data)?, options.string());
    let source = program.source.as_ref().ok_or(CL_INVALID_OPERATION)?;
    program.begin()?;
    let recipe = Recipe::of_object(source, options.as_deref(), headers);
    let made = recipe
        .with_task(Stage::Ptx, &[], Compiler::object)
        .map(|(ir, diagnostics)| {
            let flags = options::for_code(options.as_deref());
            let object = ir.map(|ir| Contents::Object(CompiledObject { ir, flags }));
            (object.unwrap_or(Contents::Nothing), diagnostics)
        });
    let errors = [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE];
    let result = program.end(options, Outcome::new(&recipe, made), errors);
    listener(program.raw());
    result
}

fn read_objects(count: u32, programs: In<Raw>) -> Result<Vec<CompiledObject>> {
    require(count > 0, CL_INVALID_VALUE)?;
    let mut objects = Vec::new();
    for program in programs.list(count as usize).ok_or(CL_INVALID_VALUE)? {
        let contents = lock(&program.get::<Program>()?.state).contents.clone();
        objects.extend(contents.objects().ok_or(CL_INVALID_OPERATION)?);
    }
    Ok(objects)
}

/// A link that fails still gives a program, for its log.
pub fn link(
    context: Raw,
    count: u32,
    devices: In<Raw>,
    options: Text,
    input_count: u32,
    inputs: In<Raw>,
    callback: ObjectCallback,
    data: UserData,
    status: Out<cl_int>,
) -> Result<Raw> {
    let options = options.string();
    let attempt = || {
        let context = context.get::<Context>()?;
        device::check_list(count, devices)?;
        let (listener, objects) = (callback.optional(data)?, read_objects(input_count, inputs)?);
        let outcome = match options::asks_for_library(options.as_deref().unwrap_or_default()) {
            Ok(true) => Outcome::of_library(objects),
            Ok(false) => Outcome::of_executable(&Recipe::of_link(&objects), &context),
            Err(error) => {
                context.notify([error]);
                return Err(CL_INVALID_LINKER_OPTIONS);
            }
        };
        let program = Program::new(context, None, Contents::Nothing);
        let result = program.end(
            options,
            outcome,
            [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE],
        );
        let program = hand_out(program);
        listener(program);
        Ok((program, result.err().unwrap_or(CL_SUCCESS)))
    };
    let (program, code) = attempt().unwrap_or_else(|error| (Raw::default(), error));
    status.set(code);
    Ok(program)
}
