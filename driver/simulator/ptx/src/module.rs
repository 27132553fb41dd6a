//! The top level of a module: directives, variables and function headers.

use std::collections::HashMap;

use crate::cursor::{Cursor, Parsed};
use crate::lexer::{Kind, unescape};
use crate::{Alias, ClusterDirectives, Function, Linkage, Module, body, declaration};

pub fn parse_module(cursor: &mut Cursor) -> Parsed<(Module, HashMap<String, ClusterDirectives>)> {
    let mut clusters = HashMap::new();
    let mut module = Module {
        version: version(cursor)?,
        address_size: 32,
        ..Module::default()
    };
    while cursor.peek() != Kind::End {
        if cursor.eat(";") || directive(cursor, &mut module)? {
            continue;
        }
        let linkage = declaration::linkage(cursor);
        match cursor.peek() {
            Kind::Dotted("entry" | "func") => {
                let (function, directives) = function(cursor, linkage, &mut module)?;
                if function.is_entry && function.body.is_some() {
                    clusters.insert(function.name.clone(), directives);
                }
                module.functions.push(function);
            }
            Kind::Dotted(_) => module
                .variables
                .extend(declaration::variables(cursor, linkage)?),
            _ => return Err(cursor.expected("a directive, variable or function")),
        }
    }
    module.functions = merge_declarations(module.functions, |f| (&f.name, f.body.is_some()));
    module.variables = merge_declarations(module.variables, |v| {
        (&v.name, v.linkage != Linkage::Extern)
    });
    Ok((module, clusters))
}

/// Keeps one item of each name: its definition, if it has one.
pub fn merge_declarations<T>(items: Vec<T>, describe: impl Fn(&T) -> (&String, bool)) -> Vec<T> {
    let mut positions = HashMap::new();
    let mut merged = Vec::new();
    for item in items {
        let (name, is_definition) = describe(&item);
        let position = *positions.entry(name.clone()).or_insert(merged.len());
        if position == merged.len() {
            merged.push(item);
        } else if is_definition {
            merged[position] = item;
        }
    }
    merged
}

fn version(cursor: &mut Cursor) -> Parsed<(u32, u32)> {
    if !cursor.eat_kind(Kind::Dotted("version")) {
        return Err(cursor.expected("`.version`, with which PTX starts"));
    }
    if let Kind::Number(text) = cursor.peek()
        && let Some((major, minor)) = text.split_once('.')
        && let (Ok(major), Ok(minor)) = (major.parse(), minor.parse())
    {
        cursor.advance();
        return Ok((major, minor));
    }
    Err(cursor.expected("a version such as 8.0"))
}

/// Reads a directive that declares nothing, if one comes next. Bodies may hold these too.
pub fn directive(cursor: &mut Cursor, module: &mut Module) -> Parsed<bool> {
    let Kind::Dotted(word @ ("target" | "address_size" | "file" | "section" | "pragma" | "alias")) =
        cursor.peek()
    else {
        return Ok(false);
    };
    cursor.advance();
    match word {
        "target" => module.target = cursor.separated(Cursor::name)?,
        "address_size" => module.address_size = cursor.count()?,
        "file" => file(cursor, module)?,
        "section" => cursor.skip_past("}")?,
        "pragma" => cursor.skip_past(";")?,
        _ => {
            let name = cursor.name()?;
            cursor.expect(",")?;
            module.aliases.push(Alias {
                name,
                target: cursor.name()?,
            });
            cursor.expect(";")?;
        }
    }
    Ok(true)
}

fn file(cursor: &mut Cursor, module: &mut Module) -> Parsed<()> {
    let number = cursor.count()?;
    let Kind::Text(name) = cursor.peek() else {
        return Err(cursor.expected("a file name in quotes"));
    };
    cursor.advance();
    module.files.insert(number, unescape(name));
    // A time stamp and a size may follow.
    while cursor.eat(",") {
        cursor.advance();
    }
    Ok(())
}

fn function(
    cursor: &mut Cursor,
    linkage: Linkage,
    module: &mut Module,
) -> Parsed<(Function, ClusterDirectives)> {
    let (line, is_entry) = (cursor.line(), cursor.peek() == Kind::Dotted("entry"));
    cursor.advance();
    if cursor.eat_kind(Kind::Dotted("attribute")) {
        declaration::skip_attribute(cursor)?;
    }
    let returns = declaration::parameters(cursor)?;
    let name = cursor.name()?;
    let params = declaration::parameters(cursor)?;
    let (mut reqntid, mut maxntid, mut reqnctapercluster) = (None, None, None);
    let mut clusters = ClusterDirectives::default();
    while let Kind::Dotted(word) = cursor.peek() {
        let unknown = cursor.expected("`{` or `;`");
        cursor.advance();
        match word {
            "reqntid" => reqntid = Some(extents(cursor)?),
            "maxntid" => maxntid = Some(extents(cursor)?),
            "reqnctapercluster" => reqnctapercluster = Some(extents(cursor)?),
            "pragma" => cursor.skip_past(";")?,
            "explicitcluster" => clusters.explicitcluster = true,
            "blocksareclusters" => clusters.blocksareclusters = true,
            "maxclusterrank" => clusters.maxclusterrank = Some(cursor.count()?),
            "noreturn" => {}
            "maxnreg"
            | "minnctapersm"
            | "maxnctapersm"
            | "local_maxnreg"
            | "abi_preserve"
            | "abi_preserve_control" => drop(cursor.count()?),
            _ => return Err(unknown),
        }
    }
    let body = if cursor.eat(";") {
        None
    } else {
        Some(body::parse_body(cursor, module)?)
    };
    let function = Function {
        name,
        linkage,
        is_entry,
        returns,
        params,
        reqntid,
        maxntid,
        reqnctapercluster,
        body,
        line,
    };
    Ok((function, clusters))
}

fn extents(cursor: &mut Cursor) -> Parsed<[u32; 3]> {
    let given = cursor.separated(Cursor::count)?;
    if given.len() > 3 {
        return Err(cursor.error("more than three dimensions"));
    }
    Ok(std::array::from_fn(|axis| {
        given.get(axis).copied().unwrap_or(1)
    }))
}
