//! Texture and surface objects in CUDA sources.

use crate::project::Project;

/// Halfway between texels 10 and 20 is 15. The surface is read again after it was written.
#[test]
fn a_texture_is_filtered_and_a_surface_keeps_its_order() {
    let project = Project::empty();
    project.write(
        "k.cu",
        "__global__ void k(cudaTextureObject_t from, cudaSurfaceObject_t to, float *out) {
            out[0] = tex2D<float>(from, 1.0f, 0.5f);
            out[1] = surf2Dread<float>(to, 4, 0);
            surf2Dwrite(7.0f, to, 4, 0);
            out[2] = surf2Dread<float>(to, 4, 0);
        }",
    );
    project.write(
        "pipeline.toml",
        r#"source = [{ path = "k.cu" }]
        buffer.texels = { type = "f32", data = [10, 20, 30, 40] }
        buffer.cells = { type = "f32", data = [1, 2, 3, 4] }
        buffer.out = { type = "f32", len = 3 }
        [[launch]]
        kernel = "k"
        grid = 1
        block = 1
        args = [{ texture = "texels", size = [2, 2], filter = "linear" }, { surface = "cells", size = [2, 2] }, "out"]
        expect = { out = [15, 2, 7], cells = [1, 7, 3, 4] }"#,
    );
    project.report("run", 0);
}
