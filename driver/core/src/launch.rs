//! What a launch may ask for beside its shape and its arguments.

/// Start from [`Default`], which is an ordinary launch, and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// Bytes of stack for each thread, where recursion or `alloca` needs more than kpipe gives unasked.
    pub stack: Option<u32>,
    /// All blocks are resident at once, so that they may wait for each other.
    pub cooperative: bool,
    /// Blocks in a cluster, along each axis.
    pub cluster: Option<[u32; 3]>,
}
