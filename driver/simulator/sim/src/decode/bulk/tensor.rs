//! Copies of a tensor's tiles, and changes to tensor maps.

use kpipe_ptx::Space;
use kpipe_ptx::Type::{B32, B64, S32};
use kpipe_ptx::typed::Modifier;

use super::{Load, MAX_BYTES, require_multiple};
use crate::decode::atomic::change;
use crate::decode::{Decoded, Decoder, invalid, unsupported};
use crate::fault::{Code, Trap, Trapped};
use crate::memory::address;
use crate::observe::{Access, AccessKind};
use crate::registers::{LANES, lanes, row};
use crate::run::Context;
use crate::tensor_map::{self, Tensor};

const RANKS: [(Modifier, usize); 5] = [
    (Modifier::Dim1, 1),
    (Modifier::Dim2, 2),
    (Modifier::Dim3, 3),
    (Modifier::Dim4, 4),
    (Modifier::Dim5, 5),
];

fn read_tensor(context: &Context, lane: usize, address: u64, rank: usize) -> Trapped<Tensor> {
    if let Some(space @ (Space::Local | Space::Shared)) = address::space_of(address) {
        let message =
            format!("a tensor map lies in {space} memory, where a GPU's copy can't read it");
        return Err(Trap::new(Code::WrongSpace, lane, message)
            .help("pass it as a `const __grid_constant__` parameter, or keep it in global or constant memory"));
    }
    let mut bytes = [0; tensor_map::BYTES];
    let access = Access {
        kind: AccessKind::Read,
        space: None,
        bytes: 64,
        strong: false,
    };
    for (half, address) in bytes
        .chunks_mut(64)
        .zip([address, address.wrapping_add(64)])
    {
        let view = context.memory.view(access, address, lane)?;
        view.read_bytes(view.offset(address), lane, half);
    }
    let problem = match Tensor::decode(&bytes) {
        Ok(tensor) if tensor.rank() != rank => format!(
            "it has {} dimensions, but the copy has {rank}",
            tensor.rank()
        ),
        Ok(tensor) if tensor.tile_bytes() > MAX_BYTES => {
            "its tile is larger than shared memory".to_owned()
        }
        Ok(tensor) => return Ok(tensor),
        Err(problem) => problem,
    };
    Err(Trap::new(
        Code::InvalidLaunch,
        lane,
        format!("the tensor map can't be used: {problem}"),
    ))
}

impl Decoder<'_, '_> {
    /// `cp.async.bulk.tensor` or `cp.reduce.async.bulk.tensor`.
    pub(in crate::decode) fn tensor_copy(&mut self, reduces: bool) -> Decoded {
        let route = self.route(2)?;
        let operation = if reduces {
            Some(self.take_atomic_operation()?)
        } else {
            None
        };
        self.ignore(&[Modifier::Tile]);
        let loads = route.to == Some(Space::Shared);
        let shared = self.address(usize::from(!loads), Some(Space::Shared))?;
        let (map, coordinates) = self.object_and_coordinates(usize::from(loads))?;
        if self.take_from(&RANKS) != Some(coordinates.len()) {
            return invalid("there must be a coordinate for each dimension");
        }
        let map = self.address_from(&map, 0, None)?;
        let coordinates = coordinates
            .iter()
            .map(|coordinate| self.read(coordinate, S32))
            .collect::<Decoded<Vec<_>>>()?;
        self.emit_effect(move |context, mask| {
            let (shared, maps) = (
                shared.resolve(context.registers),
                map.resolve(context.registers),
            );
            for lane in lanes(mask) {
                let tensor = read_tensor(context, lane, maps[lane], coordinates.len())?;
                require_multiple(lane, "a tile's address in shared memory", shared[lane], 128)?;
                let corner: Vec<_> = coordinates
                    .iter()
                    .map(|&source| context.registers.read_lane(source, lane) as i32)
                    .collect();
                let pieces = tensor.pieces(&corner, shared[lane], reduces);
                let Ok(reduction) = operation
                    .map(|operation| change(operation, tensor.element))
                    .transpose()
                else {
                    let message = format!(
                        "a tensor of `.{}` does not suit this reduction",
                        tensor.element
                    );
                    return Err(Trap::new(Code::InvalidLaunch, lane, message));
                };
                let (from, to) = if loads {
                    (&pieces.global, &pieces.shared)
                } else {
                    (&pieces.shared, &pieces.global)
                };
                let filled = (&pieces.outside[..], tensor.fill());
                route.carry(
                    context,
                    &Load {
                        lane,
                        bytes: pieces.bytes,
                        from,
                        to,
                        filled,
                        rounds_to_tf32: loads && tensor.rounds_to_tf32,
                        reduction: reduction.as_ref(),
                    },
                )?;
            }
            Ok(())
        });
        Ok(())
    }

    /// `tensormap.replace`.
    pub(in crate::decode) fn replace_field(&mut self) -> Decoded {
        self.require(&[Modifier::Tile])?;
        self.require(&[Modifier::B1024])?;
        let space = self.take_space();
        let ty = self.take_type_of(&[B32, B64])?;
        let Some(field) = self.take_where(|field| tensor_map::place(field, 0).map(|_| field))
        else {
            return unsupported("this field");
        };
        let index = if self.operands.len() > 2 {
            self.immediate(1)?
        } else {
            0
        };
        let Some(place) = tensor_map::place(field, index as usize)
            .filter(|place| place.len() == ty.bytes() as usize)
        else {
            return invalid(format!(
                "`.{field}` has no value number {index} of this type"
            ));
        };
        let mut address = self.address(0, space)?;
        address.offset = address.offset.wrapping_add(place.start as i64);
        let value = self.source(self.operands.len() - 1, ty)?;
        let access = Access {
            kind: AccessKind::Write,
            space,
            bytes: ty.bytes(),
            strong: false,
        };
        self.store(ty, access, address, vec![value])
    }

    /// `tensormap.cp_fenceproxy`: the warp copies a map from shared to global memory, a word to a lane.
    pub(in crate::decode) fn publish_map(&mut self) -> Decoded {
        let (to_space, from_space) = (self.take_space(), self.take_space());
        self.take_order();
        self.require(&[Modifier::TensormapGeneric])?;
        let (to, from) = (self.address(0, to_space)?, self.address(1, from_space)?);
        self.immediate(2)?;
        let read = Access {
            kind: AccessKind::Read,
            space: from_space,
            bytes: 4,
            strong: false,
        };
        let write = Access {
            kind: AccessKind::Write,
            space: to_space,
            ..read
        };
        self.emit_whole_warp(move |context| {
            let words =
                |starts: [u64; LANES]| row(|lane| starts[lane].wrapping_add(4 * lane as u64));
            let mut data = [[0; _]; LANES];
            context.access_each(
                u32::MAX,
                read,
                &words(from.resolve(context.registers)),
                |view, offset, lane| {
                    data[lane][0] = view.load(offset, lane);
                },
            )?;
            context.store_words(
                u32::MAX,
                write,
                &words(to.resolve(context.registers)),
                &data,
            )
        });
        self.fence_if(true);
        Ok(())
    }
}
