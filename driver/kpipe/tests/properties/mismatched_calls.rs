//! A call with planted mismatches gives what the well-typed call gives.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::project::{Project, column};

/// A way to hand over a small number. Those of one family convert to each other.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Carrier {
    Int(&'static str),
    Float(&'static str),
    Pointer(&'static str),
    Struct,
    StructCopy,
    StructAddress,
}

const INTS: &[Carrier] = &[
    Carrier::Int("i8"),
    Carrier::Int("i16"),
    Carrier::Int("i24"),
    Carrier::Int("i32"),
    Carrier::Int("i64"),
    Carrier::Int("i128"),
];
const FLOATS: &[Carrier] = &[
    Carrier::Float("half"),
    Carrier::Float("bfloat"),
    Carrier::Float("float"),
    Carrier::Float("double"),
];
const POINTERS: &[Carrier] = &[
    Carrier::Pointer("ptr"),
    Carrier::Pointer("ptr addrspace(1)"),
    Carrier::Pointer("ptr addrspace(4)"),
];
const STRUCTS: &[Carrier] = &[Carrier::Struct, Carrier::StructCopy, Carrier::StructAddress];

impl Carrier {
    fn ty(self) -> &'static str {
        match self {
            Self::Int(ty) | Self::Float(ty) | Self::Pointer(ty) => ty,
            Self::Struct => "%trio",
            Self::StructCopy => "ptr byval(%trio)",
            Self::StructAddress => "ptr",
        }
    }

    /// Defines `%name` from the `i32` in `%name.n`.
    fn pack(self, name: &str) -> String {
        let (ty, trio) = (
            self.ty(),
            format!("insertvalue %trio zeroinitializer, i32 %{name}.n, 2"),
        );
        match self {
            Self::Int("i32") => format!("%{name} = add i32 %{name}.n, 0"),
            Self::Int("i64" | "i128") => format!("%{name} = sext i32 %{name}.n to {ty}"),
            Self::Int(_) => format!("%{name} = trunc i32 %{name}.n to {ty}"),
            Self::Float(_) => format!("%{name} = sitofp i32 %{name}.n to {ty}"),
            Self::Pointer("ptr addrspace(1)") => {
                format!("%{name} = getelementptr i32, ptr addrspace(1) %zero, i32 %{name}.n")
            }
            Self::Pointer(_) => format!(
                "%{name}.g = getelementptr i32, ptr addrspace(1) %zero, i32 %{name}.n\n%{name} = addrspacecast ptr addrspace(1) %{name}.g to {ty}"
            ),
            Self::Struct => format!("%{name} = {trio}"),
            _ => format!(
                "%{name}.s = {trio}\n%{name} = alloca %trio\nstore %trio %{name}.s, ptr %{name}"
            ),
        }
    }

    /// Defines the `i32` `%name.n` from `%name`.
    fn unpack(self, name: &str) -> String {
        let ty = self.ty();
        match self {
            Self::Int("i32") => format!("%{name}.n = add i32 %{name}, 0"),
            Self::Int("i64" | "i128") => format!("%{name}.n = trunc {ty} %{name} to i32"),
            Self::Int(_) => format!("%{name}.n = sext {ty} %{name} to i32"),
            Self::Float(_) => format!("%{name}.n = fptosi {ty} %{name} to i32"),
            Self::Pointer(_) => format!("%{name}.n = load i32, {ty} %{name}"),
            Self::Struct => format!("%{name}.n = extractvalue %trio %{name}, 2"),
            _ => format!(
                "%{name}.s = load %trio, ptr %{name}\n%{name}.n = extractvalue %trio %{name}.s, 2"
            ),
        }
    }
}

/// How the callee takes a value, and how the faulty call gives it.
fn pair(families: &'static [&'static [Carrier]]) -> impl Strategy<Value = (Carrier, Carrier)> {
    select(families).prop_flat_map(|family| (select(family), select(family)))
}

fn kernel(name: &str, args: &[(Carrier, i32)], result: Carrier, convention: &str) -> String {
    let mut text = format!(
        "define ptx_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(1) %numbers) {{\n"
    );
    text += "%zero = getelementptr i32, ptr addrspace(1) %numbers, i32 8\n";
    for (index, (carrier, number)) in args.iter().enumerate() {
        let load = format!(
            "%a{index}.p = getelementptr i32, ptr addrspace(1) %zero, i32 {number}\n%a{index}.n = load i32, ptr addrspace(1) %a{index}.p"
        );
        writeln!(text, "{load}\n{}", carrier.pack(&format!("a{index}"))).unwrap();
    }
    let list: Vec<_> = args
        .iter()
        .enumerate()
        .map(|(index, (carrier, _))| format!("{} %a{index}", carrier.ty()))
        .collect();
    writeln!(
        text,
        "%r = call {convention} {} @weigh({})\n{}",
        result.ty(),
        list.join(", "),
        result.unpack("r")
    )
    .unwrap();
    text + "store i32 %r.n, ptr addrspace(1) %out\nret void\n}\n"
}

/// The sum of each parameter times its position.
fn callee(params: &[Carrier], result: Carrier, attribute: &str) -> String {
    let list: Vec<_> = params
        .iter()
        .enumerate()
        .map(|(index, carrier)| format!("{} %p{index}", carrier.ty()))
        .collect();
    let mut text = format!(
        "define {} @weigh({}) {attribute} {{\n%sum0 = add i32 0, 0\n",
        result.ty(),
        list.join(", ")
    );
    for (index, carrier) in params.iter().enumerate() {
        let (unpacked, next) = (carrier.unpack(&format!("p{index}")), index + 1);
        writeln!(text, "{unpacked}\n%term{index} = mul i32 %p{index}.n, {next}\n%sum{next} = add i32 %sum{index}, %term{index}").unwrap();
    }
    text + &format!(
        "%r.n = add i32 %sum{}, 0\n{}\nret {} %r\n}}\n",
        params.len(),
        result.pack("r"),
        result.ty()
    )
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mended_call_gives_the_well_typed_result(
        params in prop::collection::vec((pair(&[INTS, FLOATS, POINTERS, STRUCTS]), -8..8), 1..5),
        result in pair(&[INTS, FLOATS]),
        convention in select(&["", "fastcc", "ptx_device"]),
        attribute in select(&["", "noinline"]),
    ) {
        let (wanted, given): (Vec<_>, Vec<_>) = params.iter().map(|&((wanted, given), number)| ((wanted, number), (given, number))).unzip();
        let carriers: Vec<_> = wanted.iter().map(|param| param.0).collect();
        let parts = [callee(&carriers, result.0, attribute), kernel("original", &wanted, result.0, ""), kernel("faulty", &given, result.1, convention)];
        let sum: i32 = (1..).zip(&wanted).map(|(position, (_, number))| position * number).sum();
        let project = Project::empty();
        project.write("k.ll", &format!("%trio = type {{ i32, i32, i32 }}\n{}", parts.concat()));
        project.write("pipeline.toml", &format!(r#"
            source = [{{ path = "k.ll" }}]
            buffer.numbers = {{ type = "i32", len = 16, ramp = {{ start = -8, step = 1 }} }}
            buffer.first = {{ type = "i32", data = [1000] }}
            buffer.second = {{ type = "i32", data = [2000] }}
            launch = [
                {{ kernel = "original", grid = 1, block = 1, args = ["first", "numbers"], expect.first = [{sum}] }},
                {{ kernel = "faulty", grid = 1, block = 1, args = ["second", "numbers"], expect.second = {{ buffer = "first" }} }},
            ]"#));
        let report = project.report("run", 0);
        let is_planted = wanted != given || result.0 != result.1 || !convention.is_empty();
        prop_assert_eq!(column(&report, "diagnostics", "code").contains(&"call-mismatch"), is_planted);
    }
}
