"""Copies NumPy arrays to a device and back, so that views of one array alias there as they do here."""

import numpy as np
from numpy.typing import NDArray

from . import _device, _dtypes
from ._device import Buffer, Device
from ._dtypes import Array
from ._errors import refusal

# That of a device's allocations.
ALIGNMENT = 256


class HostArray:
    """An array among a launch's arguments. `buffer` is its copy, once there is one."""

    buffer: Buffer

    def __init__(self, array: Array, label: str) -> None:
        if not array.flags.c_contiguous:
            raise refusal(
                f"{label} is an array with gaps or in another order than C's, and a kernel gets only its address",
                help="pass `np.ascontiguousarray` of it, or the array that it is a view of",
            )
        _dtypes.native(array.dtype)
        self.array = array
        self.label = label
        self.bytes = _dtypes.as_bytes(array)


def _address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


class _Span:
    """One allocation on the device, for arrays that lie in one on the host."""

    def __init__(self, device: Device, members: list[HostArray], owner: Array | None = None) -> None:
        self.members = members
        self.offsets = [0]
        self.before = members[0].bytes
        self.whole: NDArray[np.uint8] | None = None
        if len(members) > 1:
            starts = [_address(member.array) for member in members]
            start, end = min(starts), max(at + member.bytes.size for at, member in zip(starts, members))
            # Each view is to be as well aligned as it is within the whole array.
            if owner is not None and len(set(starts)) > 1:
                start -= (start - _address(owner)) % ALIGNMENT
            self.offsets = [at - start for at in starts]
            self.before = np.zeros(end - start, np.uint8)
            if owner is not None:
                self.whole = _dtypes.as_bytes(owner)[start - _address(owner) :][: end - start]
                self.before[:] = self.whole
            else:
                for offset, member in zip(self.offsets, members):
                    self.before[offset : offset + member.bytes.size] = member.bytes
        self.memory = device._native.allocate(" and ".join(member.label for member in members), self.before.size)
        _device.write(self.memory, self.before)
        for offset, member in zip(self.offsets, members):
            array = member.array
            part = self.memory.part(offset, array.nbytes, _dtypes.native(array.dtype))
            member.buffer = Buffer(device, part, array.shape, array.dtype)

    def copy_back(self) -> None:
        first = self.members[0]
        if len(self.members) == 1 and first.array.flags.writeable:
            return _device.read(self.memory, first.bytes)
        after = np.empty_like(self.before)
        _device.read(self.memory, after)
        # Other threads may be at work on the rest of the array, so only what has changed is written.
        changed = after != self.before
        targets: list[tuple[int, NDArray[np.uint8]]] = [
            (offset, member.bytes) for offset, member in zip(self.offsets, self.members)
        ]
        if any(member.array.flags.writeable for member in self.members) and self.whole is not None:
            targets.append((0, self.whole))
        for offset, target in targets:
            if target.flags.writeable:
                part = slice(offset, offset + target.size)
                np.copyto(target, after[part], where=changed[part])
                changed[part] = False
        if changed.any():
            label = next((member for member in self.members if not member.array.flags.writeable), first).label
            raise refusal(f"the kernel wrote to {label}, which is read-only")


def _owner(array: Array) -> Array:
    """The largest contiguous array that it is a view of."""
    owner, base = array, array.base
    while isinstance(base, np.ndarray):
        if base.flags.c_contiguous or base.flags.f_contiguous:
            owner = base if base.flags.c_contiguous else base.T
        base = base.base
    return owner


def upload(device: Device, arrays: list[HostArray]) -> list[_Span]:
    """Arrays share a span if their owners overlap, as those of one array's views do."""
    if len(arrays) < 2 or len({id(member.array) for member in arrays if member.array.flags.owndata}) == len(arrays):
        return [_Span(device, [member]) for member in arrays]
    groups: list[tuple[list[HostArray], list[Array]]] = []
    end = 0
    for owner, member in sorted(((_owner(member.array), member) for member in arrays), key=lambda o: _address(o[0])):
        if not groups or _address(owner) >= end:
            groups.append(([], []))
        groups[-1][0].append(member)
        groups[-1][1].append(owner)
        end = max(end, _address(owner) + owner.nbytes)
    return [_Span(device, members, _covering(owners)) for members, owners in groups]


def _covering(owners: list[Array]) -> Array | None:
    """The one that holds all the others, if there is one."""
    largest = max(owners, key=lambda owner: owner.nbytes)
    start, end = _address(largest), _address(largest) + largest.nbytes
    return largest if all(start <= _address(owner) <= end - owner.nbytes for owner in owners) else None
