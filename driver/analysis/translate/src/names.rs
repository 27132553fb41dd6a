//! Identifiers that OpenCL C leaves free.

use std::collections::HashSet;

const KEYWORDS: &str = "_Bool auto bool complex constant event_t false generic global half imaginary inline \
    intptr_t kernel local main memory_order memory_scope ndrange_t pipe private ptrdiff_t quad queue_t read_only \
    read_write reserve_id_t restrict sampler_t size_t true typeof uintptr_t uniform vec_step write_only clk_event_t \
    CHAR_BIT CHAR_MAX CHAR_MIN HUGE_VAL HUGE_VALF INFINITY INT_MAX INT_MIN LONG_MAX LONG_MIN MAXFLOAT NAN NULL \
    SCHAR_MAX SCHAR_MIN SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULONG_MAX USHRT_MAX MAX_WORK_DIM \
    break case const continue default do else enum extern for goto if register return signed sizeof static struct \
    switch typedef union unsigned void volatile while";

const NUMBERS: &str = "bool char uchar short ushort int uint long ulong half float double";

const CONSTANTS: &str = "1_PI 2_PI 2_SQRTPI E LN10 LN2 LOG10E LOG2E PI PI_2 PI_4 SQRT1_2 SQRT2";
const LIMITS: &str = "DIG EPSILON MANT_DIG MAX MAX_10_EXP MAX_EXP MIN MIN_10_EXP MIN_EXP RADIX";

const FUNCTIONS: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi \
    atanh atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf \
    erfc exp exp10 exp2 expm1 fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract \
    frexp hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan \
    isnormal isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 \
    mad_hi mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown \
    powr prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle \
    shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma to_global \
    to_local to_private trunc upsample wait_group_events write_mem_fence get_fence get_global_id get_global_size \
    get_global_offset get_global_linear_id get_group_id get_local_id get_local_size get_local_linear_id \
    get_num_groups get_num_sub_groups get_work_dim get_max_sub_group_size get_enqueued_local_size";

/// Families, by what starts their names and by what may follow that.
const FAMILIES: [(&str, &str); 5] = [
    ("atom_ atomic_", ATOMICS),
    (
        "half_ native_",
        "cos divide exp exp10 exp2 log log10 log2 powr recip rsqrt sin sqrt tan",
    ),
    (
        "vload vstore vloada vstorea",
        "2 3 4 8 16 _half _half2 _half3 _half4 _half8 _half16",
    ),
    ("read_image write_image", "f h i ui"),
    (
        "get_image_",
        "width height depth dim array_size channel_order channel_data_type",
    ),
];
const ATOMICS: &str = "add and cmpxchg dec exchange fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub \
    fetch_xor flag float double inc init int load long max min or store sub uint ulong xchg xor";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_number_type(name: &str) -> bool {
    let element = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    lists(NUMBERS, element) && matches!(&name[element.len()..], "" | "2" | "3" | "4" | "8" | "16")
}

/// Whether nothing may have this name.
pub fn is_keyword(name: &str) -> bool {
    let after = |starts: &[&str]| starts.iter().find_map(|start| name.strip_prefix(start));
    let plain = |constant: &str| {
        let suffixed = constant.strip_suffix("_F").or(constant.strip_suffix("_H"));
        lists(CONSTANTS, suffixed.unwrap_or(constant))
    };
    lists(KEYWORDS, name)
        || is_number_type(name)
        || after(&["M_"]).is_some_and(plain)
        || after(&["FLT_", "DBL_", "HALF_"]).is_some_and(|limit| lists(LIMITS, limit))
        || after(&["as_"]).is_some_and(is_number_type)
        || after(&["image1d", "image2d", "image3d"]).is_some_and(|rest| rest.ends_with("_t"))
        || after(&["CLK_", "CL_VERSION_", "cl_khr_"]).is_some() && !name.ends_with('_')
}

/// Whether only a function's own variables may have this name.
pub fn is_builtin(name: &str) -> bool {
    let is_in_family = |(starts, ends): &(&str, &str)| {
        let mut rests = starts
            .split(' ')
            .filter_map(|start| name.strip_prefix(start));
        rests.any(|rest| lists(ends, rest))
    };
    let is_conversion = |rest: &str| {
        let mut parts = rest.split('_');
        parts.next().is_some_and(is_number_type) && parts.all(|it| lists("sat rte rtn rtp rtz", it))
    };
    let starts = [
        "sub_group_",
        "work_group_",
        "get_sub_group_",
        "async_work_group_",
    ];
    lists(FUNCTIONS, name)
        || FAMILIES.iter().any(is_in_family)
        || name.strip_prefix("convert_").is_some_and(is_conversion)
        || starts.iter().any(|start| name.starts_with(start)) && !name.ends_with('_')
        || crate::helpers::find(name).is_some()
}

/// The words of any spelling, joined by underscores: `pair<int, 2>` gives `pair_int_2`.
pub fn words(spelling: &str) -> String {
    let spelling = spelling.replace('*', " ptr ").replace('-', " minus");
    let words = spelling.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// Without the underscores by which a name is the compiler's.
pub fn identifier(name: &str, otherwise: &str) -> String {
    let bare = name.trim_start_matches('_');
    if bare.is_empty() {
        otherwise.to_owned()
    } else if !name.starts_with("__") {
        name.to_owned()
    } else if bare.starts_with(|letter: char| letter.is_ascii_digit()) {
        format!("{otherwise}{bare}")
    } else {
        bare.to_owned()
    }
}

/// The names of one scope.
#[derive(Clone, Default)]
pub struct Names(pub HashSet<String>);

impl Names {
    fn claim_unless(&mut self, wanted: &str, is_reserved: impl Fn(&str) -> bool) -> String {
        let first = [wanted.to_owned(), format!("{wanted}_")];
        // `tmp_2` says that there is another `tmp`, and `half_` that `half` is OpenCL's.
        let first = first.into_iter().take(1 + usize::from(is_reserved(wanted)));
        let numbered = (2..1000).map(|number| format!("{wanted}_{number}"));
        let prefixed = (1..).map(|number| format!("own{number}_{wanted}"));
        let mut candidates = first.chain(numbered).chain(prefixed);
        let name = candidates.find(|name| !is_reserved(name) && !self.0.contains(name));
        let name = name.unwrap_or_default();
        self.0.insert(name.clone());
        name
    }

    /// Takes the nearest name that is free.
    pub fn claim(&mut self, wanted: &str) -> String {
        self.claim_unless(wanted, is_keyword)
    }

    /// The same, at the program's scope.
    pub fn claim_global(&mut self, wanted: &str) -> String {
        self.claim_unless(wanted, |name| is_keyword(name) || is_builtin(name))
    }
}
