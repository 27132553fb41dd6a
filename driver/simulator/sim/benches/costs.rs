//! What `wgmma` costs beside a plain tiled product of the same halves, and what the race checker costs in memory.

use std::process::ExitCode;
use std::time::Instant;

use half::f16;
use kpipe_core::view::{TensorElement, TensorMap, View};
use kpipe_sim::{Check, Launch, LaunchShape, Options, Simulator};

const SIDE: usize = 512;
const CHECKED_WORDS: u32 = 1 << 22;
const MOST_BYTES_A_WORD: f64 = 32.0;

fn shape(grid: [u32; 2], block: [u32; 2]) -> LaunchShape {
    LaunchShape {
        grid: [grid[0], grid[1], 1],
        block: [block[0], block[1], 1],
        dynamic_shared: 0,
    }
}

fn simulator() -> (Simulator, kpipe_sim::ModuleId) {
    let mut simulator = Simulator::new(Options::default());
    let module = simulator.load(include_str!("costs.ptx")).unwrap();
    (simulator, module)
}

fn peak_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

fn checker_bytes_a_word() -> f64 {
    let (mut simulator, module) = simulator();
    let words = simulator
        .alloc_zeroed("words".to_owned(), CHECKED_WORDS as usize * 4)
        .unwrap();
    let params = [words.to_le_bytes().into()];
    let mut launch = Launch::new(
        module,
        "increment",
        shape([CHECKED_WORDS / 256, 1], [256, 1]),
        &params,
    );
    assert_eq!(simulator.run(&launch).failures, []);
    let before = peak_bytes();
    launch.check = Check::Races;
    assert_eq!(simulator.run(&launch).failures, []);
    (peak_bytes() - before) / f64::from(CHECKED_WORDS)
}

/// The least seconds of three launches of A times A transposed. Small whole numbers keep every sum exact.
fn product_seconds(entry: &str, shape: LaunchShape, by_tensor_map: bool) -> f64 {
    let (mut simulator, module) = simulator();
    let values: Vec<f32> = (0..SIDE * SIDE)
        .map(|index| (index * index / 7 % 11) as f32 - 5.0)
        .collect();
    let halves: Vec<u8> = values
        .iter()
        .flat_map(|&value| f16::from_f32(value).to_le_bytes())
        .collect();
    let a = simulator.alloc("a", &halves).unwrap();
    let out = simulator.alloc("out", &vec![0; SIDE * SIDE * 4]).unwrap();
    let mut map = TensorMap::new(TensorElement::F16, vec![SIDE as u64; 2], vec![64; 2]);
    map.swizzle_bytes = 128;
    let a = match by_tensor_map {
        true => simulator.create_view(a, &View::TensorMap(map)).unwrap(),
        false => a.to_le_bytes().into(),
    };
    let params = [a, out.to_le_bytes().into()];
    let time = |_| {
        let start = Instant::now();
        assert_eq!(
            simulator
                .run(&Launch::new(module, entry, shape, &params))
                .failures,
            []
        );
        start.elapsed().as_secs_f64()
    };
    let seconds = (0..3).map(time).fold(f64::INFINITY, f64::min);

    let mut got = vec![[0; 4]; SIDE * SIDE];
    simulator.read(out, got.as_flattened_mut()).unwrap();
    let row = |index: usize| &values[index * SIDE..][..SIDE];
    for (index, bytes) in got.into_iter().enumerate() {
        let expected: f32 = row(index / SIDE)
            .iter()
            .zip(row(index % SIDE))
            .map(|(a, b)| a * b)
            .sum();
        assert_eq!(
            f32::from_le_bytes(bytes),
            expected,
            "element {index} of `{entry}`"
        );
    }
    seconds
}

fn main() -> ExitCode {
    let bytes = checker_bytes_a_word();
    println!("race checker: {bytes:.1} bytes a word");
    let tiled = product_seconds("tiled", shape([32, 32], [16, 16]), false);
    let wgmma = product_seconds("by_wgmma", shape([8, 8], [128, 1]), true);
    println!(
        "{SIDE}-cubed product: tiled {tiled:.3} s, wgmma {wgmma:.3} s, ratio {:.2}",
        wgmma / tiled
    );
    ExitCode::from(u8::from(bytes > MOST_BYTES_A_WORD || wgmma > tiled))
}
