//! Does a vector operation lane by lane.

use kpipe_llvm::ir::{Builder, Shape, Type, Value};

/// Applies `scalar` to each lane of the operands that are vectors, or once if `result` is no vector.
pub fn per_lane<'m>(
    builder: &Builder<'m>,
    result: Type<'m>,
    operands: &[Value<'m>],
    scalar: impl Fn(&[Value<'m>]) -> Value<'m>,
) -> Value<'m> {
    let Shape::Vector(_, lanes) = result.shape() else {
        return scalar(operands);
    };
    (0..lanes).fold(result.poison().value(), |vector, lane| {
        let lane = builder.i32(lane.into());
        let pick = |&operand: &Value<'m>| {
            if operand.ty().scalar() == operand.ty() {
                operand
            } else {
                builder.extract_element(operand, lane)
            }
        };
        builder.insert_element(
            vector,
            scalar(&operands.iter().map(pick).collect::<Vec<_>>()),
            lane,
        )
    })
}

/// `vector` with these lanes from number `start` on.
pub fn with_lanes<'m>(
    builder: &Builder<'m>,
    vector: Value<'m>,
    start: i64,
    lanes: impl IntoIterator<Item = Value<'m>>,
) -> Value<'m> {
    (start..).zip(lanes).fold(vector, |so_far, (index, lane)| {
        builder.insert_element(so_far, lane, builder.i32(index))
    })
}

/// A vector's lanes, or the one value that is no vector.
pub fn lanes_of<'m>(builder: &Builder<'m>, value: Value<'m>) -> Vec<Value<'m>> {
    match value.ty().shape() {
        Shape::Vector(_, lanes) => (0..lanes)
            .map(|lane| builder.extract_element(value, builder.i32(lane.into())))
            .collect(),
        _ => vec![value],
    }
}
