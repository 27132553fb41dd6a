//! Puts the attributes of a kernel that clang would drop into the terms that the back end reads.
//!
//! CUDA's prelude spells `__cluster_dims__`, `__block_size__` and `__maxnreg__` as annotations.
//!
//! ```text
//! annotate("kpipe.cluster_dims", 2)   =>   "nvvm.cluster_dim"="2,1,1"
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Constant, Function, Module, Slot, Value};

use crate::support::finding::{Code, Finding, named};
use crate::support::gpu::is_at_least;
use crate::support::origin::constant_string;

const WARP_THREADS: i64 = 32;
const FIRST_WITH_CLUSTERS: u32 = 90;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    MaxRegisters,
    /// Comes before `Cluster`, which replaces its default.
    Block,
    Cluster,
}

impl Kind {
    fn spelling(self) -> &'static str {
        match self {
            Self::MaxRegisters => "__maxnreg__",
            Self::Block => "__block_size__",
            Self::Cluster => "__cluster_dims__",
        }
    }
}

struct Annotation<'m> {
    function: Function<'m>,
    kind: Kind,
    /// `None` unless all are integers.
    numbers: Option<Vec<i64>>,
}

pub fn run(module: Module<'_>) -> bool {
    module.kernels().into_iter().for_each(check_sub_group_size);
    let Some(list) = module.variable("llvm.global.annotations") else {
        return false;
    };
    let (mut ours, mut others) = (Vec::new(), Vec::new());
    for entry in list.initializer().into_iter().flat_map(Constant::elements) {
        match read(entry) {
            Some(annotation) => ours.push(annotation),
            None => others.push(entry),
        }
    }
    if ours.is_empty() {
        return false;
    }
    match others.first() {
        Some(first) => {
            let ty = first.ty().array(others.len() as u64);
            list.replace_initializer(Constant::aggregate(ty, &others));
        }
        None => list.global().erase(),
    }
    ours.sort_by_key(|annotation| annotation.kind);
    for annotation in ours {
        annotation.function.constant().drop_dead_users();
        apply(&annotation);
    }
    true
}

/// An entry is the function, the annotation's name, a file, a line, and a variable with the arguments.
fn read(entry: Constant<'_>) -> Option<Annotation<'_>> {
    let kind = match constant_string(entry.element(1)?.value())?.as_slice() {
        b"kpipe.maxnreg" => Kind::MaxRegisters,
        b"kpipe.block_size" => Kind::Block,
        b"kpipe.cluster_dims" => Kind::Cluster,
        _ => return None,
    };
    let arguments = without_cast(entry.element(4)?.value()).as_variable();
    let arguments = arguments.and_then(|variable| variable.initializer());
    let arguments = arguments.into_iter().flat_map(Constant::elements);
    Some(Annotation {
        function: without_cast(entry.element(0)?.value()).as_function()?,
        kind,
        numbers: arguments.map(|number| number.as_int()).collect(),
    })
}

fn without_cast(pointer: Value<'_>) -> Value<'_> {
    match pointer.opcode() {
        Some(_) => pointer.operand(0),
        None => pointer,
    }
}

fn apply(annotation: &Annotation<'_>) {
    let Annotation { function, kind, .. } = *annotation;
    let refuse = |code, problem: &str, help| {
        let (attribute, name) = (kind.spelling(), named(function.global()));
        let body = format!("`{attribute}` of `{name}` {problem}");
        Finding::refusal(function.global(), code, body).report(help);
    };
    if !function.is_kernel() {
        let help = "put it on a `__global__` function";
        return refuse(Code::Unsupported, "is not on a kernel", help);
    }
    let counts = match kind {
        Kind::MaxRegisters => 1..=1,
        Kind::Block => 1..=3,
        Kind::Cluster => 0..=3,
    };
    let are_sound = |numbers: &&[i64]| {
        let is_size = |number: &i64| (1..=i32::MAX.into()).contains(number);
        counts.contains(&numbers.len()) && numbers.iter().all(is_size)
    };
    let Some(numbers) = annotation.numbers.as_deref().filter(are_sound) else {
        let help =
            "give one number of registers, or up to three sizes, each a whole number above 0";
        return refuse(Code::Unsupported, "has wrong arguments", help);
    };
    if kind != Kind::MaxRegisters && !is_at_least(function, FIRST_WITH_CLUSTERS) {
        let help = "build for an architecture that has clusters, or guard it with `__CUDA_ARCH__`";
        return refuse(Code::NeedsNewerGpu, "needs sm_90 or later", help);
    }
    let set = |name, value: &str| {
        let attribute = Attribute::text(function.module(), name, value);
        function.add_attribute(Slot::Function, attribute);
    };
    let size = |axis: usize| numbers.get(axis).unwrap_or(&1);
    let sizes = format!("{},{},{}", size(0), size(1), size(2));
    match kind {
        Kind::MaxRegisters => set("nvvm.maxnreg", &size(0).to_string()),
        Kind::Block => {
            set("nvvm.reqntid", &sizes);
            set("nvvm.cluster_dim", "1,1,1");
            set("nvvm.blocksareclusters", "");
        }
        // The launch must give the size.
        Kind::Cluster if numbers.is_empty() => set("nvvm.cluster_dim", "0,0,0"),
        Kind::Cluster => set("nvvm.cluster_dim", &sizes),
    }
}

/// An OpenCL sub-group is a warp, and code that was written for another size would be wrong.
fn check_sub_group_size(kernel: Function<'_>) {
    let sizes = kernel.metadata_ints("intel_reqd_sub_group_size");
    if let Some(&[size]) = sizes.as_deref()
        && size != WARP_THREADS
    {
        let name = named(kernel.global());
        let body = format!("kernel `{name}` requires sub-groups of {size}, and NVIDIA's have 32");
        Finding::refusal(kernel.global(), Code::Unsupported, body)
            .report("remove `intel_reqd_sub_group_size`, if the kernel works with 32");
    }
}
