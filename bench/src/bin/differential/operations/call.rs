//! The ways to pass a value to a function, and to get one back.

use super::memory::{Memory, reserve};
use super::{Family, any};
use crate::draft::{Draft, Value};
use crate::types::{Scalar, Ty, int};

/// Defines a function that returns one of its two values. The byte between them shows a wrong size.
fn chooser(draft: &mut Draft, ty: &Ty, attributes: &str, predicate: &str) -> String {
    let name = draft.new_symbol();
    draft.define(&format!(
        "define internal {ty} {name}({ty} %a, i8 %which, {ty} %b) noinline {attributes} {{\n  \
         %first = icmp {predicate} i8 %which, 0\n  %r = select i1 %first, {ty} %a, {ty} %b\n  ret {ty} %r\n}}"
    ));
    name
}

fn choose(draft: &mut Draft, callee: &str, x: &Value) -> Value {
    let (which, y) = (draft.operand(&int(8)), draft.operand(&x.ty));
    draft.emit(&x.ty, format!("call {} {callee}({x}, {which}, {y})", x.ty))
}

pub fn shapes(family: &mut Family) {
    for attributes in ["", "optnone"] {
        family.add(
            format!("call noinline {attributes}"),
            any,
            move |draft, x| {
                let callee = chooser(draft, &x.ty, attributes, "slt");
                choose(draft, &callee, x)
            },
        );
    }
    family.add("call through a pointer", any, |draft, x| {
        let [one, other] = ["slt", "sgt"].map(|predicate| chooser(draft, &x.ty, "", predicate));
        let condition = draft.operand(&int(1));
        let callee = draft.untyped(format!("select {condition}, ptr {one}, ptr {other}"));
        let hidden = draft.untyped(format!("getelementptr i8, ptr {callee}, i64 %zero"));
        choose(draft, &hidden, x)
    });
    for (attribute, extend) in [("signext", "sext"), ("zeroext", "zext")] {
        let is_short = |ty: &Ty| ty.is_scalar() && ty.is_int() && ty.bits() < 64;
        family.add(
            format!("call with {attribute}"),
            is_short,
            move |draft, x| {
                let (ty, name) = (&x.ty, draft.new_symbol());
                draft.define(&format!(
                    "define internal {attribute} {ty} {name}({ty} {attribute} %a) noinline {{\n  \
                 %wide = {extend} {ty} %a to i64\n  %half = ashr i64 %wide, 1\n  \
                 %r = trunc i64 %half to {ty}\n  ret {ty} %r\n}}"
                ));
                let result = draft.emit(
                    ty,
                    format!("call {attribute} {ty} {name}({ty} {attribute} {})", x.name),
                );
                draft.cast(extend, &result, Scalar::Int(64))
            },
        );
    }
    for attributes in ["", "optnone"] {
        family.add(format!("call with byval and sret {attributes}"), any, move |draft, x| {
            let (ty, name) = (&x.ty, draft.new_symbol());
            draft.define(&format!(
                "define internal void {name}(ptr sret({ty}) %to, ptr byval({ty}) %from) noinline {attributes} {{\n  \
                 %x = load {ty}, ptr %from\n  store {ty} zeroinitializer, ptr %from\n  store {ty} %x, ptr %to\n  ret void\n}}"
            ));
            let [to, from] = [(); 2].map(|()| reserve(draft, Memory::Stack, ty.room()));
            from.store(draft, x);
            draft.line(format!("call void {name}(ptr sret({ty}) {}, ptr byval({ty}) {})", to.name, from.name));
            // The callee cleared its copy, not ours.
            let (condition, results) = (draft.operand(&int(1)), [to, from].map(|place| place.load(draft, ty)));
            draft.select(&condition, &results[0], &results[1])
        });
    }
    family.add("call with a pointer that the optimizer turns into a value", any, |draft, x| {
        let (ty, name) = (&x.ty, draft.new_symbol());
        draft.define(&format!(
            "define internal {ty} {name}(ptr %from) noinline {{\n  %x = load {ty}, ptr %from\n  ret {ty} %x\n}}"
        ));
        let from = reserve(draft, Memory::Stack, ty.room());
        from.store(draft, x);
        draft.emit(ty, format!("call {ty} {name}({from})"))
    });
    family.add("recursion", any, |draft, x| {
        let (ty, name) = (&x.ty, draft.new_symbol());
        draft.define(&format!(
            "define internal {ty} {name}({ty} %a, i32 %depth, {ty} %b) noinline optnone {{\n  \
             %done = icmp eq i32 %depth, 0\n  br i1 %done, label %end, label %more\nmore:\n  \
             %less = sub i32 %depth, 1\n  %r = call {ty} {name}({ty} %b, i32 %less, {ty} %a)\n  ret {ty} %r\n\
             end:\n  ret {ty} %a\n}}"
        ));
        let (depth, y) = (draft.index_below(4), draft.operand(ty));
        draft.emit(ty, format!("call {ty} {name}({x}, {depth}, {y})"))
    });
    // x86 has `va_arg` only for what C promotes its arguments to.
    let is_promoted = |ty: &Ty| [int(32), int(64), Ty::Scalar(Scalar::Double)].contains(ty);
    family.add("variadic call", is_promoted, |draft, x| {
        let (ty, name) = (&x.ty, draft.new_symbol());
        draft.define(&format!(
            "define internal {ty} {name}(i8 %which, ...) noinline {{\n  %list = alloca [24 x i8], align 16\n  \
             call void @llvm.va_start(ptr %list)\n  %a = va_arg ptr %list, {ty}\n  %skipped = va_arg ptr %list, i32\n  \
             %b = va_arg ptr %list, {ty}\n  call void @llvm.va_end(ptr %list)\n  %first = icmp slt i8 %which, 0\n  \
             %r = select i1 %first, {ty} %a, {ty} %b\n  ret {ty} %r\n}}"
        ));
        let (which, y) = (draft.operand(&int(8)), draft.operand(ty));
        draft.emit(ty, format!("call {ty} (i8, ...) {name}({which}, {x}, i32 5, {y})"))
    });
}
