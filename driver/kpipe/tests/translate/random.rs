//! Seeded random CUDA kernels whose results the language defines.
//!
//! They mix every type of number through conversions, and reach variables in each address space through pointers,
//! references, templates, methods, lambdas and macros. Only statements have effects, no signed arithmetic overflows,
//! and each thread keeps to its own memory.

use std::fmt::Write;

use fastrand::Rng;

pub const THREADS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
struct Type {
    name: &'static str,
    bits: u32,
    is_unsigned: bool,
    is_float: bool,
}

const fn integer(name: &'static str, bits: u32, is_unsigned: bool) -> Type {
    Type {
        name,
        bits,
        is_unsigned,
        is_float: false,
    }
}

const fn float(name: &'static str, bits: u32) -> Type {
    Type {
        name,
        bits,
        is_unsigned: false,
        is_float: true,
    }
}

const BOOL: Type = integer("bool", 1, true);
const INT: Type = integer("int", 32, false);
const UINT: Type = integer("unsigned", 32, true);
const FLOAT: Type = float("float", 32);
const TYPES: [Type; 11] = [
    BOOL,
    integer("signed char", 8, false),
    integer("unsigned char", 8, true),
    integer("short", 16, false),
    integer("unsigned short", 16, true),
    INT,
    UINT,
    integer("long long", 64, false),
    integer("size_t", 64, true),
    FLOAT,
    float("double", 64),
];

/// What C++ computes in.
fn common(one: Type, other: Type) -> Type {
    let rank = |ty: &Type| (ty.is_float, ty.bits, ty.is_unsigned);
    let widest = [one, other].into_iter().max_by_key(rank).unwrap();
    if widest.bits < 32 { INT } else { widest }
}

pub const PRELUDE: &str = "\
#define CHOOSE(c, a, b) ((c) ? (a) : (b))
#define LANE threadIdx.x
enum Sign { MINUS = -3, PLUS = 5 };
enum Mask : unsigned { LOW = 1, HIGH = 0x7fffffff };
constexpr unsigned short LIMIT = 60000;
__constant__ short table[4] = {-7, 300, 11, -20000};
template <class T> __device__ T load(const T *from) { return *from; }
template <class T, class U> __device__ void store(T &to, const U &value) { to = value; }
template <class T> __device__ void exchange(T *one, T &other) { T old = *one; *one = other; other = old; }
template <class T> __device__ const T &larger(const T &a, const T &b) { return a < b ? b : a; }
template <class T> struct Cell {
    T *at;
    __device__ Cell(T *at) : at(at) {}
    __device__ T &operator*() const { return *at; }
};
template <class F> __device__ void twice(F f) { f(); f(); }
__device__ void mix(unsigned &hash, unsigned long long value) { hash = hash * 31 + unsigned(value ^ value >> 32); }
__device__ double tame(double x) { return fmin(fmax(x, -100.0), 100.0); }
";

#[derive(Clone)]
struct Value {
    text: String,
    ty: Type,
}

fn value(text: impl Into<String>, ty: Type) -> Value {
    Value {
        text: text.into(),
        ty,
    }
}

struct Generator {
    rng: Rng,
    /// What can be assigned.
    places: Vec<Value>,
    names: usize,
}

/// A kernel `kSEED(const int *in, unsigned *out, char *memory)`. It reads 256 `int`s, writes one result for each of
/// [`THREADS`], and may use 256 bytes of `memory` for each.
pub fn kernel(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        places: Vec::new(),
        names: 0,
    };
    let (fields, members) = generator.members();
    let mut text = format!("struct S{seed} {{ {fields}}};\n");
    writeln!(
        text,
        "__global__ void k{seed}(const int *in, unsigned *out, char *memory) {{"
    )
    .unwrap();
    writeln!(
        text,
        "__shared__ S{seed} shared[{THREADS}];\nunsigned hash = sizeof(S{seed});\nS{seed} own;"
    )
    .unwrap();
    writeln!(
        text,
        "S{seed} *global = reinterpret_cast<S{seed} *>(memory + 256 * LANE);"
    )
    .unwrap();
    for owner in ["own.", "shared[LANE].", "global->"] {
        for member in &members {
            let place = value(format!("{owner}{}", member.text), member.ty);
            let index = generator.rng.u32(..32);
            writeln!(
                text,
                "{} = in[LANE * 32 + {index}] >> {};",
                place.text,
                generator.rng.u32(..30)
            )
            .unwrap();
            generator.places.push(place);
        }
    }
    text += &generator.block(14, 2);
    for place in generator.places.clone() {
        text += &hashed(&place);
    }
    text + "out[LANE] = hash;\n}\n"
}

fn hashed(value: &Value) -> String {
    if value.ty.is_float {
        format!("mix(hash, (long long)(tame({}) * 1e6));\n", value.text)
    } else {
        format!("mix(hash, {});\n", value.text)
    }
}

/// Fit to be converted to `ty`: a float is brought into range first.
fn convertible(value: Value, ty: Type) -> String {
    match (value.ty.is_float && ty != BOOL, ty.is_unsigned) {
        (true, true) => format!("fabs(tame({}))", value.text),
        (true, false) => format!("tame({})", value.text),
        (false, _) => value.text,
    }
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// A struct's declarations, and a number in each.
    fn members(&mut self) -> (String, Vec<Value>) {
        let (mut text, mut members) = (String::new(), Vec::new());
        for _ in 0..5 {
            let (name, ty) = (self.name(), self.pick(&TYPES));
            let vectors = [
                ("float3", FLOAT),
                ("int2", INT),
                ("uint4", UINT),
                ("short3", TYPES[3]),
                ("uchar4", TYPES[2]),
            ];
            let (vector, lane) = self.pick(&vectors);
            let (declaration, member) = match self.rng.u32(..6) {
                0 => (format!("{vector} {name}"), value(format!("{name}.y"), lane)),
                1 => (
                    format!("{} {name}[3]", ty.name),
                    value(format!("{name}[2]"), ty),
                ),
                2 => (format!("alignas(16) {} {name}", ty.name), value(name, ty)),
                _ => (format!("{} {name}", ty.name), value(name, ty)),
            };
            write!(text, "{declaration}; ").unwrap();
            members.push(member);
        }
        (text, members)
    }

    fn place(&mut self) -> Value {
        let index = self.rng.usize(..self.places.len());
        let Value { text, ty } = self.places[index].clone();
        match self.rng.u32(..8) {
            0 => value(format!("(*Cell<{}>(&{text}))", ty.name), ty),
            1 => value(format!("(&{text})[0]"), ty),
            _ => value(text, ty),
        }
    }

    fn place_of(&mut self, ty: Type) -> Option<String> {
        let fitting: Vec<_> = self
            .places
            .iter()
            .filter(|it| it.ty == ty)
            .cloned()
            .collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting).text)
    }

    fn leaf(&mut self) -> Value {
        let constants = [
            ("LANE", UINT),
            ("blockDim.x", UINT),
            ("MINUS", INT),
            ("HIGH", UINT),
            ("LIMIT", TYPES[4]),
            ("table[LANE & 3]", TYPES[3]),
            ("load(table + 1)", TYPES[3]),
            ("true", BOOL),
            ("'a'", TYPES[1]),
            ("7", INT),
            ("(-1)", INT),
            ("0x80000000", UINT),
            ("3000000000", TYPES[7]),
            ("5ull", TYPES[8]),
            ("sizeof(short)", TYPES[8]),
            ("0.1f", FLOAT),
            ("2.5", TYPES[10]),
        ];
        match self.rng.u32(..8) {
            0..3 => {
                let (text, ty) = self.pick(&constants);
                value(text, ty)
            }
            3 => {
                let place = self.place();
                value(format!("load(&{})", place.text), place.ty)
            }
            _ => self.place(),
        }
    }

    fn whole(&mut self, depth: u32) -> Value {
        let any = self.expression(depth);
        if any.ty.is_float {
            value(format!("short({})", convertible(any, INT)), TYPES[3])
        } else {
            any
        }
    }

    /// Less than 32, in a way that may or may not be plain to see.
    fn count(&mut self, depth: u32) -> String {
        let count = self.whole(depth).text;
        match self.rng.u32(..3) {
            0 => format!("({count} & 31)"),
            1 => format!("min(unsigned({count}) % 40, 31u)"),
            _ => self.rng.u32(..32).to_string(),
        }
    }

    /// Small enough for a product of two to fit an `int`, unless it is to be computed with wrapping or in floats.
    fn factor(&mut self, operand: Value, ty: Type) -> String {
        if ty.is_float || ty.is_unsigned || operand.ty.bits <= 8 {
            operand.text
        } else {
            format!("({} % 30000)", operand.text)
        }
    }

    fn expression(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let (one, other) = (self.expression(depth), self.expression(depth));
        let ty = common(one.ty, other.ty);
        match self.rng.u32(..12) {
            0..3 => {
                let operator = self.pick(&["+", "-", "*"]);
                value(
                    format!(
                        "({} {operator} {})",
                        self.factor(one, ty),
                        self.factor(other, ty)
                    ),
                    ty,
                )
            }
            3 => {
                let divisor = self.whole(depth);
                let ty = common(one.ty, divisor.ty);
                let operator = if ty.is_float {
                    "/"
                } else {
                    self.pick(&["/", "%"])
                };
                value(
                    format!("({} {operator} ({} % 9 + 11))", one.text, divisor.text),
                    ty,
                )
            }
            4 => {
                let (one, other, operator) = (
                    self.whole(depth),
                    self.whole(depth),
                    self.pick(&["&", "|", "^", "& ~"]),
                );
                value(
                    format!("({} {operator} {})", one.text, other.text),
                    common(one.ty, other.ty),
                )
            }
            5 => {
                let (one, operator) = (self.whole(depth), self.pick(&["<<", ">>"]));
                value(
                    format!("({} {operator} {})", one.text, self.count(depth)),
                    common(one.ty, INT),
                )
            }
            6 | 7 => {
                let operator = self.pick(&["<", ">=", "==", "!=", "&&", "|| !"]);
                value(format!("({} {operator} {})", one.text, other.text), BOOL)
            }
            8 => {
                let condition = self.expression(depth).text;
                let ty = if one.ty == other.ty { one.ty } else { ty };
                // Two places might lie in different spaces, so one of them is copied.
                let (one, other) = (one.text, format!("({})({})", other.ty.name, other.text));
                match self.rng.bool() {
                    true => value(format!("({condition} ? {one} : {other})"), ty),
                    false => value(format!("CHOOSE({condition}, {one}, {other})"), ty),
                }
            }
            9 => {
                let other = convertible(other, one.ty);
                value(
                    format!("({})larger<{0}>({}, {other})", one.ty.name, one.text),
                    one.ty,
                )
            }
            _ => {
                let ty = self.pick(&TYPES);
                value(
                    format!("static_cast<{}>({})", ty.name, convertible(one, ty)),
                    ty,
                )
            }
        }
    }

    fn block(&mut self, length: usize, depth: u32) -> String {
        (0..length).map(|_| self.statement(depth)).collect()
    }

    fn scope(&mut self, depth: u32) -> String {
        let (outer, length) = (self.places.len(), self.rng.usize(1..4));
        let block = self.block(length, depth);
        self.places.truncate(outer);
        format!("{{\n{block}}}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (place, name) = (self.place(), self.name());
        let (target, ty) = (&place.text, place.ty);
        let size = self.rng.u32(1..4);
        let any = self.expression(size);
        match self.rng.u32(..if depth == 0 { 9 } else { 14 }) {
            0 => hashed(&any),
            1 => format!("{target} = {};\n", convertible(any, ty)),
            2 => format!("store({target}, {});\n", convertible(any, ty)),
            3 => {
                let ty = self.pick(&TYPES);
                self.places.push(value(&name, ty));
                format!("{} {name} = {};\n", ty.name, convertible(any, ty))
            }
            4 => {
                self.places.push(value(&name, ty));
                format!("auto &{name} = {target};\n")
            }
            5 => format!("exchange(&{target}, {});\n", self.place_of(ty).unwrap()),
            6 if ty.is_float => format!(
                "{target}{};\n",
                self.pick(&["++", "--", " *= 0.5", " /= 3"])
            ),
            6 => format!(
                "{target} {} {};\n",
                self.pick(&["<<=", ">>="]),
                self.count(1)
            ),
            7 if !ty.is_float => format!(
                "{target} {} {};\n",
                self.pick(&["&=", "|=", "^="]),
                self.whole(2).text
            ),
            8 if ty.bits < 32 || ty.is_unsigned => {
                format!(
                    "{target} {} {} % 100;\n",
                    self.pick(&["+=", "-=", "*="]),
                    self.whole(2).text
                )
            }
            7 | 8 => format!("{target} *= 0.25f;\n"),
            9 => format!(
                "if ({}) {} else {}\n",
                any.text,
                self.scope(depth - 1),
                self.scope(depth - 1)
            ),
            10 => {
                let leave = self.pick(&["break", "continue"]);
                let body = self.scope(depth - 1);
                format!(
                    "for (int {name} = 0; {name} < 3; {name}++) {{ if ({}) {leave}; {body} }}\n",
                    any.text
                )
            }
            11 => {
                let [one, two, three] = [(); 3].map(|()| self.scope(depth - 1));
                format!(
                    "switch ({} & 3) {{\ncase 0: {one}\ncase 1: {two} break;\ndefault: {three}\n}}\n",
                    self.whole(1).text
                )
            }
            _ => format!("twice([&] {});\n", self.scope(depth - 1)),
        }
    }
}
