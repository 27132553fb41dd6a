//! Where kpipe writes by default, beside the pipeline file.

/// The built folder.
pub const DEFAULT_FOLDER: &str = "kpipe-out";
/// What `bisect passes` leaves.
pub const BISECT_FOLDER: &str = "kpipe-bisect";
/// What `reduce` leaves.
pub const REDUCED_FOLDER: &str = "kpipe-reduced";
