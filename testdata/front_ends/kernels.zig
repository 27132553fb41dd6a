const std = @import("std");

fn Buffer(comptime T: type) type {
    return [*]addrspace(.global) T;
}

fn index() u32 {
    return @workGroupId(0) * @workGroupSize(0) + @workItemId(0);
}

export fn saxpy(a: f32, x: Buffer(f32), y: Buffer(f32), n: u32) callconv(.kernel) void {
    const i = index();
    if (i < n) y[i] += a * x[i];
}

// The low digits of the square, which a `double` would lose, and some rounding.
export fn quad(x: Buffer(f64), y: Buffer(f64)) callconv(.kernel) void {
    const i = index();
    const wide: f128 = x[i];
    const lost = wide * wide - @as(f128, x[i] * x[i]);
    y[4 * i] = @floatCast(if (wide < 0) -lost else lost);
    y[4 * i + 1] = @floatCast(@sqrt(@abs(wide)));
    y[4 * i + 2] = @floatCast(@floor(wide * 10) + @max(wide, 0) / 4);
    const whole: i32 = @intFromFloat(wide * 100);
    y[4 * i + 3] = @floatCast(@rem(@as(f128, @floatFromInt(whole)), 7));
}

const Pixel = packed struct(u24) { red: u5, green: u6, blue: u5, alpha: u8 };
const steps = [_]u24{ 10, 200, 3000, 40000, 500000 };
const corners = [_]@Vector(3, i32){ .{ 1, 2, 3 }, .{ 4, 5, 6 }, .{ 7, 8, 9 } };

noinline fn above(values: @Vector(8, u8), limit: u8) @Vector(8, bool) {
    return values > @as(@Vector(8, u8), @splat(limit));
}

export fn odd_types(x: Buffer(u32), y: Buffer(u32)) callconv(.kernel) void {
    const i = index();
    const pixel: Pixel = @bitCast(@as(u24, @truncate(x[i])));
    const mask: u8 = @bitCast(above(.{ 10, 40, 70, 100, 130, 160, 190, 220 }, pixel.alpha));
    y[3 * i] = @as(u32, pixel.red) + pixel.green + pixel.blue + steps[i % 5];
    y[3 * i + 1] = @intCast(@reduce(.Add, corners[i % 3]));
    y[3 * i + 2] = mask;
}

export fn wide_integers(x: Buffer(u64), y: Buffer(u64)) callconv(.kernel) void {
    const i = index();
    y[i] = @truncate(@as(u128, x[i]) * x[i] / 1_000_000_007 % 0x1fff_ffff_ffff_ffff);
}

fn halve(value: u32) error{Odd}!u32 {
    return if (value % 2 == 0) value / 2 else error.Odd;
}

export fn library(x: Buffer(u32), y: Buffer(u32)) callconv(.kernel) void {
    const i = index();
    var row: [4]u32 = undefined;
    for (&row, 0..) |*value, k| value.* = halve(x[4 * i + k]) catch 0;
    std.sort.insertion(u32, &row, {}, std.sort.asc(u32));
    for (row, 0..) |value, k| y[4 * i + k] = value;
}
