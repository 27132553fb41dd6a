//! Whatever the templates of two asm statements, the passes leave valid IR without a panic.

#![no_main]

use kpipe_llvm::Context;
use kpipe_llvm::pass::Body;
use kpipe_passes::REGISTRY;

fn run(pipeline: &str, module: kpipe_llvm::ir::Module<'_>) {
    for name in pipeline.split(',') {
        match REGISTRY
            .0
            .iter()
            .find(|pass| pass.name == name)
            .unwrap()
            .body
        {
            Body::Run(pass) => drop(pass(module)),
            Body::Pipeline(members) => run(members, module),
        }
    }
}

// The first line is one template, and the rest another.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (first, second) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    let [first, second] = [first, second].map(|part| {
        part.iter()
            .map(|byte| format!("\\{byte:02x}"))
            .collect::<String>()
    });
    let text = format!(
        r#"@text = private constant [4 x i8] c"max\00"
        define ptx_kernel void @k(ptr %p, i32 %a, i16 %b, i64 %c, float %d) {{
          %x = call i32 asm "{first}", "=r,r,r,l,n,X"(i32 %a, i16 %b, ptr %p, i32 7, ptr @text)
          %y = call i8 asm "{second}", "=r,r,r,h,f"(i32 %x, i64 %c, i16 %b, float %d)
          store i8 %y, ptr %p
          ret void
        }}"#
    );
    let context = Context::default();
    let module = context.parse_ir(text.as_bytes(), "fuzz.ll", false).unwrap();
    run("legalize-asm,hoist-asm-declarations", module.ir());
    module.verify().unwrap();
});
