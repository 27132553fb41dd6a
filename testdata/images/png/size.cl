kernel void size(image2d_t image, global int2 *out) { *out = get_image_dim(image); }
