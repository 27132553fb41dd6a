//! Variables' first values, read back at run time.

use super::memory::Pointer;
use super::{Family, any, is_i32};
use crate::draft::{Draft, Value};
use crate::types::{Ty, int};

const ROWS: usize = 3;
/// Global and constant memory.
const SPACES: [u32; 2] = [1, 4];

/// `value` is a constant with its type.
fn variable(draft: &mut Draft, space: u32, value: impl std::fmt::Display) -> Pointer {
    let name = draft.new_symbol();
    draft.define(&format!(
        "{name} = internal addrspace({space}) constant {value}"
    ));
    Pointer { space, name }
}

/// The address of a row, chosen at run time, in a table of `row`s.
fn some_row(draft: &mut Draft, table: &Pointer, row: impl std::fmt::Display) -> Pointer {
    let (start, index) = (table.hidden(draft), draft.index_below(ROWS));
    let name = draft.untyped(format!("getelementptr {row}, {start}, {index}"));
    Pointer { name, ..start }
}

pub fn data(family: &mut Family) {
    type Row = fn(Ty) -> Ty;
    let rows: [(&str, Row); 3] = [
        ("an array", |ty| ty),
        ("a struct", |ty| Ty::Struct(vec![int(8), ty, int(8)])),
        ("a packed struct", |ty| {
            Ty::Packed(vec![int(8), ty, int(16)])
        }),
    ];
    for space in SPACES {
        family.add(
            format!("initializer in space {space}"),
            any,
            move |draft, x| {
                let value = draft.constant(&x.ty);
                variable(draft, space, value)
                    .hidden(draft)
                    .load(draft, &x.ty)
            },
        );
        for (shape, row) in rows {
            family.add(
                format!("initializer in {shape} in space {space}"),
                any,
                move |draft, x| {
                    let row = row(x.ty.clone());
                    let table = draft.constant(&Ty::Array(Box::new(row.clone()), ROWS as u32));
                    let table = variable(draft, space, table);
                    some_row(draft, &table, &row).load(draft, &row)
                },
            );
        }
    }
}

/// The address of each row of a new table of `i32`, as constant generic pointers.
fn targets(draft: &mut Draft, space: u32) -> Vec<String> {
    let numbers = draft.constant(&Ty::Array(Box::new(int(32)), ROWS as u32));
    let table = variable(draft, space, numbers);
    let row =
        |index| format!("ptr getelementptr (i32, ptr addrspacecast ({table} to ptr), i64 {index})");
    (0..ROWS).rev().map(row).collect()
}

fn table_of(
    draft: &mut Draft,
    space: u32,
    row: &str,
    rows: impl Iterator<Item = String>,
) -> Pointer {
    let rows: Vec<_> = rows.map(|value| format!("{row} {value}")).collect();
    variable(
        draft,
        space,
        format!("[{ROWS} x {row}] [{}]", rows.join(", ")),
    )
}

fn read_i32(draft: &mut Draft, address: String) -> Value {
    Pointer {
        space: 0,
        name: address,
    }
    .load(draft, &int(32))
}

pub fn addresses(family: &mut Family) {
    for space in SPACES {
        // The type of a row, how it is written, and where its pointer lies.
        type Spell = fn(&str) -> String;
        let rows: [(&str, Spell, u32); 5] = [
            ("{i8, ptr}", |to| format!("{{i8 1, {to}}}"), 8),
            ("<{i8, ptr}>", |to| format!("<{{i8 1, {to}}}>"), 1),
            (
                "{<3 x i32>, ptr}",
                |to| format!("{{<3 x i32> splat (i32 1), {to}}}"),
                16,
            ),
            (
                "{i24, i64}",
                |to| format!("{{i24 1, i64 ptrtoint ({to} to i64)}}"),
                8,
            ),
            ("<3 x ptr>", |to| format!("<ptr null, ptr null, {to}>"), 16),
        ];
        for (row, spell, offset) in rows {
            family.add(
                format!("address in {row} in space {space}"),
                is_i32,
                move |draft, _| {
                    let targets = targets(draft, space);
                    let table = table_of(draft, space, row, targets.iter().map(|to| spell(to)));
                    let place = some_row(draft, &table, row).offset(draft, format!("i64 {offset}"));
                    let address = draft.untyped(format!("load ptr, {place}, align 1"));
                    read_i32(draft, address)
                },
            );
        }
        family.add(
            format!("address differences in space {space}"),
            is_i32,
            move |draft, _| {
                let (to, base) = (targets(draft, space), targets(draft, space).swap_remove(0));
                let difference = |to: &String| {
                    format!("sub (i64 ptrtoint ({to} to i64), i64 ptrtoint ({base} to i64))")
                };
                let table = table_of(draft, space, "i64", to.iter().map(difference));
                let distance = some_row(draft, &table, "i64").load(draft, &int(64));
                // By integers, since the sum points into another variable than the base does.
                let base = draft.emit(&int(64), format!("ptrtoint {base} to i64"));
                let sum = draft.binary("add", &base, &distance);
                let address = draft.untyped(format!("inttoptr {sum} to ptr"));
                read_i32(draft, address)
            },
        );
        family.add(
            format!("narrow address differences in space {space}"),
            is_i32,
            move |draft, _| {
                let to = targets(draft, space);
                let difference = |other: &String| {
                    let wide = format!(
                        "sub (i64 ptrtoint ({other} to i64), i64 ptrtoint ({} to i64))",
                        to[1]
                    );
                    format!("{{i32 trunc (i64 {wide} to i32), i32 77}}")
                };
                let table = table_of(draft, space, "{i32, i32}", to.iter().map(difference));
                some_row(draft, &table, "{i32, i32}").load(draft, &Ty::Struct(vec![int(32); 2]))
            },
        );
        family.add(format!("functions in space {space}"), is_i32, move |draft, x| {
            let functions = ["add", "mul", "xor"].map(|op| {
                let name = draft.new_symbol();
                draft.define(&format!("define internal i32 {name}(i32 %x) {{\n  %r = {op} i32 %x, 5\n  ret i32 %r\n}}"));
                name
            });
            let table = table_of(draft, space, "ptr", functions.into_iter());
            let place = some_row(draft, &table, "ptr");
            let callee = draft.untyped(format!("load ptr, {place}"));
            draft.emit(&x.ty, format!("call i32 {callee}({x})"))
        });
    }
}
