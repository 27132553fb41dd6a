//! Buffers passed as textures, surfaces and tensor maps. The values follow the CUDA programming guide.

use kpipe_core::view::{
    Addressing, Channel, Layout, Sampling, TensorElement, TensorMap, Texture, View,
};
use kpipe_sim::{Check, Code, Launch, LaunchShape, Options, Simulator};

/// Runs `code` in one thread, with the view of `data` in `view`. Gives the registers `r0` to `r3`, and the data.
fn run(view: &View, data: &[u8], code: &str) -> Result<([u32; 4], Vec<u8>), Code> {
    let mut simulator = Simulator::new(Options::default());
    let buffer = simulator.alloc("data", data).unwrap();
    let view = simulator
        .create_view(buffer, view)
        .map_err(|failure| failure.code)?;
    let module = simulator.load(&format!(
        ".version 8.5 .target sm_90 .address_size 64
         .entry k(.param .u64 out, .param .align 64 .b8 given[{}]) {{
             .shared .align 128 .b8 tile[128]; .shared .b64 gate;
             .reg .b64 o, view; .reg .b32 r<4>; .reg .pred p;
             ld.param.u64 o, [out]; ld.param.u64 view, [given];
             {code}
             st.global.v4.b32 [o], {{r0, r1, r2, r3}};
         }}",
        view.len()
    ));
    let out = simulator.alloc("out", &[0; 16]).unwrap();
    let params = [out.to_le_bytes().into(), view];
    let shape = LaunchShape {
        grid: [1; 3],
        block: [1; 3],
        dynamic_shared: 0,
    };
    let mut launch = Launch::new(module.unwrap(), "k", shape, &params);
    launch.check = Check::Races;
    if let Some(failure) = simulator.run(&launch).failures.first() {
        return Err(failure.code);
    }
    let (mut results, mut data) = ([[0; 4]; 4], data.to_vec());
    simulator.read(out, results.as_flattened_mut()).unwrap();
    simulator.read(buffer, &mut data).unwrap();
    Ok((results.map(u32::from_le_bytes), data))
}

fn floats(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn fetched(
    texture: Texture,
    sampling: Sampling,
    data: &[u8],
    mnemonic: &str,
    coordinates: &str,
) -> [f32; 4] {
    let code = format!("{mnemonic} {{r0, r1, r2, r3}}, [view, {{{coordinates}}}];");
    run(&View::Texture(texture, sampling), data, &code)
        .unwrap()
        .0
        .map(f32::from_bits)
}

#[test]
fn a_coordinate_outside_follows_the_addressing_mode() {
    use Addressing::*;
    for (addressing, is_normalized, x, expected) in [
        (Clamp, false, "9.0", 40.0),
        (Clamp, true, "-0.5", 10.0),
        (Border, false, "-0.5", 0.0),
        (Wrap, true, "1.3", 20.0),
        (Wrap, true, "-0.1", 40.0),
        (Mirror, true, "1.3", 30.0),
        (Wrap, false, "5.0", 40.0),
    ] {
        let mut sampling = Sampling::default();
        sampling.addressing = [addressing; 3];
        sampling.normalized_coordinates = is_normalized;
        let texture = Texture::new(Channel::F32, 1, vec![4]);
        let got = fetched(
            texture,
            sampling,
            &floats(&[10.0, 20.0, 30.0, 40.0]),
            "tex.1d.v4.f32.f32",
            x,
        );
        assert_eq!(got[0], expected, "{addressing:?} at {x}");
    }
}

#[test]
fn a_linear_filter_has_weights_of_eight_bits() {
    let mut sampling = Sampling::default();
    sampling.interpolates = true;
    let data = floats(&[0.0, 256.0, 1024.0, 1280.0]);
    let fetch = |mnemonic, at| {
        fetched(
            Texture::new(Channel::F32, 1, vec![2, 2]),
            sampling,
            &data,
            mnemonic,
            at,
        )
    };
    // 0.3 becomes 77 / 256.
    assert_eq!(fetch("tex.2d.v4.f32.f32", "0.8, 0.75")[0], 77.0 + 256.0);
    assert_eq!(
        fetch("tld4.r.2d.v4.f32.f32", "1.0, 1.0"),
        [1024.0, 1280.0, 256.0, 0.0]
    );
}

#[test]
fn channels_layers_and_linear_memory() {
    let mut normalized = Sampling::default();
    normalized.normalized_values = true;
    let mut layered = Texture::new(Channel::I8, 4, vec![1, 2]);
    layered.layout = Layout::Layered;
    let got = fetched(
        layered,
        normalized,
        &[0, 0, 0, 0, 127, 0x81, 0x80, 0],
        "tex.a1d.v4.f32.f32",
        "7, 0.5",
    );
    assert_eq!(got, [1.0, -1.0, -1.0, 0.0]);

    let mut linear = Texture::new(Channel::F32, 1, vec![2]);
    linear.layout = Layout::Linear;
    let fetch = |at| {
        fetched(
            linear.clone(),
            Sampling::default(),
            &floats(&[1.0, 2.0]),
            "tex.1d.v4.f32.s32",
            at,
        )[0]
    };
    assert_eq!([fetch("1"), fetch("2")], [2.0, 0.0]);
}

#[test]
fn a_surface_counts_bytes_and_keeps_to_its_edges() {
    let surface = View::Surface(Texture::new(Channel::U32, 1, vec![2, 2]));
    let data: Vec<u8> = [1u32, 2, 3, 4]
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    let code = "suld.b.2d.b32.clamp {r0}, [view, {40, 0}]; suld.b.2d.b32.zero {r1}, [view, {0, 2}];
                sust.b.2d.b32.trap [view, {4, 1}], {9}; sust.b.2d.b32.zero [view, {8, 0}], {7};
                sured.b.add.2d.u32.trap [view, {0, 1}], 10; suq.height.b32 r2, [view];";
    let (results, after) = run(&surface, &data, code).unwrap();
    assert_eq!(results, [2, 0, 2, 0]);
    assert_eq!([after[0], after[4], after[8], after[12]], [1, 2, 13, 9]);
    assert_eq!(
        run(&surface, &data, "suld.b.2d.b32.trap {r0}, [view, {8, 0}];"),
        Err(Code::OutOfBounds)
    );
    assert_eq!(run(&surface, &data[..12], ""), Err(Code::InvalidLaunch));
}

#[test]
fn a_tile_that_overhangs_its_tensor_is_filled() {
    let mut map = TensorMap::new(TensorElement::F32, vec![6], vec![4]);
    map.fills_with_nan = true;
    let code = "mbarrier.init.shared.b64 [gate], 1; mbarrier.arrive.expect_tx.shared.b64 _, [gate], 16;
                cvta.param.u64 view, given;
                cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [view, {4}], [gate];
                again: mbarrier.try_wait.parity.shared.b64 p, [gate], 0; @!p bra again;
                ld.shared.v4.b32 {r0, r1, r2, r3}, [tile];";
    let (results, _) = run(
        &View::TensorMap(map),
        &floats(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
        code,
    )
    .unwrap();
    let [a, b, c, d] = results.map(f32::from_bits);
    assert!(
        [a, b] == [4.0, 5.0] && c.is_nan() && d.is_nan(),
        "{results:x?}"
    );
}
